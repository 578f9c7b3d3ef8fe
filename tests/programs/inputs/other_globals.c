int total;
int chain[100000];

int *addressOfTotal(void) { return &total; }
int readTotal(void) { return total; }
int linkBefore(int i) { return chain[i - 1]; }
