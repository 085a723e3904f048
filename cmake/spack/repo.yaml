repo:
  namespace: kernsieve
