// RUN: accord-c++ %{verify}

struct Cell {
  float values[4];
};

int chosen();

void throughACall(Cell *cells) {
#pragma acc parallel loop private(cells[chosen()].values)
  for (int i = 0; i < 4; i++) // expected-error {{cannot-copy-privately}}
    cells[chosen()].values[i] = 0;
}

void half(_Float16 *x) {
#pragma acc atomic // expected-error {{atomic-too-wide}}
  *x += 1;
}
