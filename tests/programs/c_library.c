// The mem and str functions, and the heap, inside loops.

#include "check.h"
#include <assert.h>

TEST(memoryFunctionsWithLengthsKnownAtRunTime) {
  char text[60][80], source[80];
  int order[60];
  memset(source, 's', sizeof source);
#pragma acc parallel loop copyin(source) copyout(text, order)
  for (int i = 0; i < 60; i++) {
    memset(text[i], '.', 80);
    memcpy(text[i], source, i);
    memmove(text[i] + 3, text[i], i + 1);
    order[i] = memcmp(text[i], source, 33);
  }
  CHECK_EACH(i, 60, text[i][i + 2], i ? 's' : '.');
  CHECK_EACH(i, 60, text[i][i + 3], '.');
  CHECK_EACH(i, 60, order[i] < 0, i < 30);
}

static int describe(const char *word) {
  char buffer[40];
  strcpy(buffer, word);
  strcat(buffer, "-");
  strncat(buffer, word, 2);
  strncpy(buffer + 20, word, 10);
  const char *dash = strchr(buffer, '-'), *last = strrchr(buffer, word[0]);
  return (int)(strlen(buffer) + 100 * (dash - buffer) + 10000 * (last - buffer)) +
         1000000 * ((strcmp(word, "kiwi") > 0) + 2 * (strncmp(buffer + 20, "plum", 2) == 0) +
                    4 * (strstr(word, "an") != NULL) + 8 * (memchr(word, 'g', 3) != NULL));
}

TEST(stringFunctions) {
  char words[5][12] = {"fig", "banana", "kiwi", "plantain", "quince"};
  int out[5];
#pragma acc parallel loop copyin(words) copyout(out)
  for (int i = 0; i < 5; i++)
    out[i] = describe(words[i]);
  CHECK_EACH(i, 5, out[i], describe(words[i]));
}

TEST(heapInsideAnIteration) {
  int out[2000];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 2000; i++) {
    int length = i % 50 + 1;
    int *values = malloc(length * sizeof *values), *zeros = calloc(length, sizeof *zeros);
    assert(values && zeros);
    for (int k = 0; k < length; k++)
      values[k] = i + zeros[(k + i) % length];
    out[i] = 0;
    for (int k = 0; k < length; k++)
      out[i] += values[(k + i) % length];
    free(values);
    free(zeros);
  }
  CHECK_EACH(i, 2000, out[i], i * (i % 50 + 1));
}

TEST(freedBlocksAreUsedAgain) {
  int failures = 0, bytes = opaque(16384);
  for (int round = 0; round < 200; round++) {
#pragma acc parallel loop reduction(+ : failures)
    for (int i = 0; i < 64; i++) {
      volatile char *block = malloc(bytes);
      if (block)
        block[bytes - 1] = 1;
      else
        failures++;
      free((void *)block);
    }
  }
  CHECK_EQUAL(failures, 0);
}

TEST(heapBlocksLastBetweenRegions) {
  int *blocks[100], sum = 0;
#pragma acc data create(blocks)
  {
#pragma acc parallel loop
    for (int i = 0; i < 100; i++) {
      blocks[i] = malloc(sizeof(int));
      *blocks[i] = i;
    }
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < 100; i++) {
      sum += *blocks[99 - i];
      free(blocks[99 - i]);
    }
  }
  CHECK_EQUAL(sum, 4950);
}
