// A stack calculator on isl's union maps, for tests. Each line of input is either a map in
// isl's notation, which is pushed, or the name of an operation. A question prints one line.
#include <isl/ctx.h>
#include <isl/flow.h>
#include <isl/options.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static isl_union_map *stack[64];
static int depth;

static void push(isl_union_map *m) { stack[depth++] = m; }
static isl_union_map *pop(void) { return stack[--depth]; }

static isl_union_map *domain(isl_union_map *m) { return isl_union_map_from_range(isl_union_map_domain(m)); }

static const struct {
	const char *name;
	isl_union_map *(*unary)(isl_union_map *);
	isl_union_map *(*binary)(isl_union_map *, isl_union_map *);
} operations[] = {
	{"reverse", isl_union_map_reverse},
	{"lexmin", isl_union_map_lexmin},
	{"lexmax", isl_union_map_lexmax},
	{"domain", domain},
	{"union", NULL, isl_union_map_union},
	{"intersect", NULL, isl_union_map_intersect},
	{"subtract", NULL, isl_union_map_subtract},
	{"apply", NULL, isl_union_map_apply_range},
};

// Pops a schedule, possible sources, certain sources and sinks, and pushes the dependences.
static void flow(void) {
	isl_union_map *schedule = pop(), *may = pop(), *must = pop();
	isl_union_access_info *info = isl_union_access_info_from_sink(pop());
	info = isl_union_access_info_set_must_source(info, must);
	info = isl_union_access_info_set_may_source(info, may);
	info = isl_union_access_info_set_schedule_map(info, schedule);
	isl_union_flow *result = isl_union_access_info_compute_flow(info);
	push(isl_union_flow_get_may_dependence(result));
	isl_union_flow_free(result);
}

// A question has a limit of its own, since isl may take very long on large coefficients.
static void answer(isl_ctx *ctx, isl_bool truth) {
	puts(truth < 0 ? "unknown" : truth ? "true" : "false");
	isl_ctx_reset_error(ctx);
	isl_ctx_reset_operations(ctx);
}

static void run(isl_ctx *ctx, const char *line) {
	if (strchr(line, '{')) {
		push(isl_union_map_read_from_str(ctx, line));
	} else if (!strcmp(line, "flow")) {
		flow();
	} else if (!strcmp(line, "empty?")) {
		isl_union_map *a = pop();
		answer(ctx, isl_union_map_is_empty(a));
		isl_union_map_free(a);
	} else if (!strcmp(line, "equal?") || !strcmp(line, "subset?")) {
		isl_union_map *b = pop(), *a = pop();
		answer(ctx, line[0] == 'e' ? isl_union_map_is_equal(a, b) : isl_union_map_is_subset(a, b));
		isl_union_map_free(a);
		isl_union_map_free(b);
	} else {
		size_t i = 0;
		while (strcmp(line, operations[i].name))
			if (++i == sizeof operations / sizeof *operations)
				abort();
		isl_union_map *top = pop();
		push(operations[i].unary ? operations[i].unary(top) : operations[i].binary(pop(), top));
	}
}

int main(int argc, char **argv) {
	isl_ctx *ctx = isl_ctx_alloc();
	isl_options_set_on_error(ctx, ISL_ON_ERROR_CONTINUE);
	isl_ctx_set_max_operations(ctx, argc > 1 ? atol(argv[1]) : 0);
	char *line = NULL;
	size_t size = 0;
	while (getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = 0;
		run(ctx, line);
	}
}
