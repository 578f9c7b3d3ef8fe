/* <string.h>, <ctype.h> and the integer parts of <stdlib.h>, for a GPU, in the "C" locale. */

#include <stddef.h>

typedef unsigned char Byte;

void *memcpy(void *to, const void *from, size_t count) { return __builtin_memcpy(to, from, count); }

void *memmove(void *to, const void *from, size_t count) {
  return __builtin_memmove(to, from, count);
}

void *memset(void *to, int value, size_t count) { return __builtin_memset(to, value, count); }

int memcmp(const void *left, const void *right, size_t count) {
  for (size_t i = 0; i < count; ++i)
    if (((const Byte *)left)[i] != ((const Byte *)right)[i])
      return ((const Byte *)left)[i] - ((const Byte *)right)[i];
  return 0;
}

int bcmp(const void *left, const void *right, size_t count) { return memcmp(left, right, count); }

void *memchr(const void *bytes, int wanted, size_t count) {
  for (size_t i = 0; i < count; ++i)
    if (((const Byte *)bytes)[i] == (Byte)wanted)
      return (Byte *)bytes + i;
  return NULL;
}

size_t strnlen(const char *text, size_t limit) {
  size_t length = 0;
  while (length < limit && text[length] != 0)
    ++length;
  return length;
}

size_t strlen(const char *text) { return strnlen(text, (size_t)-1); }

int strncmp(const char *left, const char *right, size_t limit) {
  for (size_t i = 0; i < limit; ++i)
    if (left[i] != right[i] || left[i] == 0)
      return (Byte)left[i] - (Byte)right[i];
  return 0;
}

int strcmp(const char *left, const char *right) { return strncmp(left, right, (size_t)-1); }

char *stpcpy(char *to, const char *from) {
  while ((*to = *from++) != 0)
    ++to;
  return to;
}

char *strcpy(char *to, const char *from) {
  stpcpy(to, from);
  return to;
}

char *strncpy(char *to, const char *from, size_t count) {
  const size_t length = strnlen(from, count);
  for (size_t i = 0; i < count; ++i)
    to[i] = i < length ? from[i] : (char)0;
  return to;
}

char *strncat(char *to, const char *from, size_t limit) {
  char *end = to + strlen(to);
  const size_t length = strnlen(from, limit);
  strncpy(end, from, length)[length] = 0;
  return to;
}

char *strcat(char *to, const char *from) { return strncat(to, from, (size_t)-1); }

char *strchr(const char *text, int wanted) { return memchr(text, wanted, strlen(text) + 1); }

char *strrchr(const char *text, int wanted) {
  for (size_t i = strlen(text) + 1; i-- > 0;)
    if (text[i] == (char)wanted)
      return (char *)text + i;
  return NULL;
}

char *strstr(const char *text, const char *wanted) {
  const size_t length = strlen(wanted);
  for (; strncmp(text, wanted, length) != 0; ++text)
    if (*text == 0)
      return NULL;
  return (char *)text;
}

size_t strspn(const char *text, const char *set) {
  size_t length = 0;
  while (text[length] != 0 && strchr(set, text[length]) != NULL)
    ++length;
  return length;
}

size_t strcspn(const char *text, const char *set) {
  size_t length = 0;
  while (strchr(set, text[length]) == NULL)
    ++length;
  return length;
}

char *strpbrk(const char *text, const char *set) {
  text += strcspn(text, set);
  return *text != 0 ? (char *)text : NULL;
}

int isdigit(int c) { return c >= '0' && c <= '9'; }
int islower(int c) { return c >= 'a' && c <= 'z'; }
int isupper(int c) { return c >= 'A' && c <= 'Z'; }
int isalpha(int c) { return islower(c) || isupper(c); }
int isalnum(int c) { return isalpha(c) || isdigit(c); }
int isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
int tolower(int c) { return isupper(c) ? c - 'A' + 'a' : c; }
int toupper(int c) { return islower(c) ? c - 'a' + 'A' : c; }

int abs(int number) { return number < 0 ? -number : number; }
long labs(long number) { return number < 0 ? -number : number; }
long long llabs(long long number) { return number < 0 ? -number : number; }
