// These tests are about which loops are parallel. tests/reports has those of the other remarks.

// expected-remark-re@*:* 0+ {{[{{(data-.*|reduction-inferred|special-versions|steps-are-tiled)}}]}}
// expected-remark-re@*:* 0+ {{[{{(one-thread-code|sequential-loop|short-loop)}}]}}
