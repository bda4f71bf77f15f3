typedef struct plot { struct plot *next; } plot;

plot *plot_new(const char *name, unsigned long size) { return 0; }
void plot_water(plot *p, _Float16 litres) {}
void plot_each(plot *p, void (*visit)(plot *), ...) {}
void plot_free(plot *p) {}
