/* A file that Clang has no warning for has none with its directives on, in any dialect.
   DEFINE: %{strict} = -fsyntax-only -Wall -Wextra -Wshadow -Wconversion -Wunreachable-code -pedantic -Werror
   RUN: for std in c89 c99 c11 c17 c23; do accord-cc -std=$std %{strict} %s || exit 1; done
   RUN: for std in 11 14 17 20 23; do \
   RUN:   accord-c++ -x c++ -std=c++$std -Wold-style-cast %{strict} %s || exit 1; done
*/

static double table[4];
#pragma acc declare create(table)

#pragma acc routine seq
static int twice(int x) { return 2 * x; }

int work(int n, double *a) {
  int i, unset, result;
#pragma acc declare copy(a[0:n])
  double sum = 0;
  if (n > 0)
#pragma acc parallel loop private(unset) reduction(+:sum) if(a) async(n)
    for (i = 0; i < n; i++) {
      unset = twice(i);
      sum += table[unset % 4] + a[i];
    }
  if (n > 1)
#pragma acc serial copyout(result)
    result = 1;
  else
    result = 2;
  switch (n) {
  case 1:
#pragma acc wait
    break;
  }
#pragma acc data copyin(sum)
  return result + (sum > 0);
}
