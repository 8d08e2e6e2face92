// R looks for this symbol. Calling into Rust from here also keeps the linker from dropping it.
void R_init_throughline_extendr(void *dll);

void R_init_throughline(void *dll) {
    R_init_throughline_extendr(dll);
}
