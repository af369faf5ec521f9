/* Stands for one of CANN's API libraries. Each phase that it is built with returns its macro's value. */

#ifdef FIRST
int aclnnFooGetWorkspaceSize(void) { return FIRST; }
#endif
#ifdef SECOND
int aclnnFoo(void) { return SECOND; }
#endif

int dependency(void) { return 0; }
