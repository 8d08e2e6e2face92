# Inputs that must get a message or an error that names the cause, from every fit.

clean <- door_data()

expect_said <- function(fit, pattern) {
  testthat::expect_match(attr(fit, "said"), pattern)
  testthat::expect_true(all(is.finite(fit$means)))
}

test_doors("missing values drop the same rows everywhere, and results line up", function(door) {
  data <- clean
  data$m[2:3] <- NA
  data$g[c(3, 9)] <- NA
  fit <- door(data)
  expect_said(fit, "Dropped 3 of 150 rows.*`m` \\(2\\) and `g` \\(2\\)")
  expect_equal(fit$means, door(stats::na.omit(data))$means)
  expect_equal(nobs(fit), 147)
  expect_equal(which(!stats::complete.cases(predict(fit))), c(2, 3, 9))
})

test_doors("a constant covariate is named, and the effects are still right", function(door) {
  fit <- door(transform(clean, k = 5, site = "north"), x = c("x", "g", "k", "site"))
  expect_said(fit, "`k` and `site` have the same value")
  expect_same_effects(fit, door(clean))
})

test_doors("an aliased covariate is named", function(door) {
  fit <- door(transform(clean, twice = 2 * x + 1), x = c("x", "g", "twice"))
  expect_said(fit, "`twice`|`x`")
  expect_same_effects(fit, door(clean))
})

test_doors("an empty interaction cell is named", function(door) {
  data <- transform(clean, s = as.numeric(x > 0 & g != "c"))
  fit <- door(data, x = c("s", "g"), formulas = list(y ~ t + m + s * g))
  expect_said(fit, "s:gc")
}, c("ordered", "dag"))

test_doors("a factor's own contrasts are not dropped in silence", function(door) {
  fit <- door(transform(clean, g = stats::C(g, stats::contr.sum)))
  expect_said(fit, "contrasts set on `g` are not used")
  expect_equal(fit$means, door(clean)$means)
  for (formula in c(y ~ t + m + x + C(g, contr.sum), m ~ t + x + stats::C(g, base = 2))) {
    expect_refused(door(clean, formulas = formula), "sets contrasts.*relevel")
  }
  named <- door(transform(clean, C = x), x = "C", formulas = y ~ t + m + C)
  expect_named(coef(named), c("(Intercept)", "t", "m", "C"))
}, c("ordered", "dag"))

test_doors("separation and a rare outcome give finite draws and a warning", function(door) {
  expect_said(door(transform(clean, y = as.numeric(x > 0))), "[Ss]eparat|perfectly")
  expect_said(door(transform(clean, y = rep(1:0, c(2, 148)))), "Only 2 of 150 rows have y = 1")
})

test_doors("thin support for the effects is pointed out", function(door) {
  expect_said(door(transform(clean, t = as.numeric(x > 0))), "overlap|few comparable people")
  expect_said(door(transform(clean, m = t + x + sin(seq_along(x)) / 1000)), "determined")
})

# The DAG's default models have no exposure-by-mediator term for such a cell to decide.
test_doors("a tiny exposure-by-mediator cell is pointed out", function(door) {
  thin <- transform(clean, m = replace(as.numeric(m > 0.5 | t == 0), which(t == 0)[1:2], 0))
  expect_said(door(thin), "Only 2 rows")
  expect_said(door(transform(thin, m = pmax(m, t == 0))), "No row has t = 0 and m = 0")
}, c("ordered", "paper", "structured"))

test_that("chains that have not converged say what to change", {
  heard <- overheard(front_doors$ordered(clean, iter = 20))
  expect_match(heard$said, "`iter`")
  heard <- overheard(hmbart(clean, "x", "t", "m", "y", n_burn_in = 1, n_after_burn_in = 10))
  expect_match(heard$said, "`n_after_burn_in`")
})

test_that("divergences say what to change", {
  fit <- overheard(front_doors$dag(clean))$value
  fit$models$y$transitions$divergent__[1:3] <- 1
  expect_match(regression_doubts(fit)[["divergence"]], "3 of 300 draws for `y`.*Raise `warmup`")
})

test_doors("a proportion mediated is never clipped", function(door) {
  fit <- door(transform(clean, y = as.numeric(m - 1.5 * t + sin(seq_along(m)) > 0)))
  heard <- overheard(mediation_effects(fit, scale = "proportion"))
  expect_match(heard$said, "against the total|zero")
  expect_true(any(heard$value$lower < 0) && any(heard$value$upper > 1))
})

test_doors("faults in the data are refused with the column and the remedy", function(door) {
  expect_refused(door(transform(clean, age = x), x = "agee"), "`agee`.*mean `age`")
  expect_refused(door(cbind(clean, x = 1)), "more than one column named `x`")
  expect_refused(door(transform(clean, x = chartr(".", ",", x))), "`x` holds numbers.*read.csv2")
  expect_refused(door(transform(clean, m = replace(m, 4, "<0.1"))), "`m` holds numbers.*<0.1")
  expect_refused(door(transform(clean, g = c("Yes", "yes ", "No"))), "`g` has values that differ")
  expect_refused(door(transform(clean, g = factor(1:150))), "`g`.*identifier")
  expect_refused(door(transform(clean, m = m / t)), "`m` is -?Inf in row")
  expect_refused(door(transform(clean, y = c("ill", "well"))), "`y` is text.*factor")
  expect_refused(door(transform(clean, t = c("A", "B", "C"))), "`t` has 3.*(contrast|structured)")
  expect_refused(door(transform(clean, x = NA)), "No rows are left.*`x`")
  for (name in c("t", "m", "y")) {
    expect_refused(door(replace(clean, name, 1)), paste0("`", name, "` is 1 in every row"))
  }
  expect_refused(door(clean, y = "t"), "`t` is given as|cycle")
  expect_refused(door(clean, weights = clean$x), "`weights`")
  expect_refused(predict(door(clean), transform(clean, g = "d")), "`g`.*\"d\".*not seen")
})

test_doors("covariates given by position are refused", function(door) {
  expect_refused(door(clean, x = 4:5), "must be column names")
}, c("ordered", "structured"))

test_doors("formulas that cannot be fitted are refused", function(door) {
  expect_refused(door(clean, formulas = list(m ~ t + y)), "`y`")
  expect_refused(door(clean, formulas = list(y ~ t + m + (1 | g))), "1 \\| g|[Rr]andom")
  expect_refused(door(clean, formulas = list(y ~ t + m + xx)), "`xx`")
  expect_refused(door(clean, formulas = list(y ~ t + m + g + log(x))), "log\\(x\\)")
  expect_refused(door(clean, iter = 1e9), "would need about [0-9.]+ [GT]B")
}, c("ordered", "dag"))

test_that("values outside a family's range, and forests too large for memory, are refused", {
  expect_refused(front_doors$ordered(clean, family = list(m = "poisson")), "`m`")
  expect_refused(front_doors$ordered(clean, family = list(m = "logistic")), "`m`")
  expect_refused(front_doors$dag(transform(clean, y = x + m)), "`y`")
  for (method in c("paper", "structured")) {
    expect_refused(
      hmbart(clean, "x", "t", "m", "y", n_after_burn_in = 1e9, method = method),
      "would need about [0-9.]+ [GTP]B"
    )
  }
})

test_that("a DAG that cannot serve is refused, and one that needs no adjustment is not", {
  total <- function(dag, ...) {
    overheard(front_doors$dag(clean, dag = dag, effect = "total", ...))$value
  }
  expect_refused(total("dag { t -> m; m -> x; x -> t; m -> y }"), "cycle.*m.*x")
  expect_refused(total("dag { t -> y; z -> t; z -> y }"), "`z`")
  expect_refused(total("dag { u [latent]; t -> y; u -> t; u -> y }"), "`u` is not measured")
  expect_refused(total(mediation_dag("t", "m", "y", "x"), adjust = c("x", "m")), "`m`")
  expect_output(print(total("dag { t -> m; m -> y }")), "[Nn]one")
})
