people <- function(...) {
  data <- data.frame(t = rep(c(0, 1), 30), m = sin(1:60), y = cos(1:60), x = (1:60) / 7)
  changes <- list(...)
  for (name in names(changes)) {
    change <- changes[[name]]
    data[[name]] <- if (NROW(change) < 60) rep(change, length.out = 60) else change
  }
  data
}

prepared <- function(..., data = people(...)) {
  prepare_sample(data, "t", "m", "y", "x")
}

test_that("every way of writing a binary variable gives the same codes", {
  forms <- list(
    0:1, c(1, 2), c(-1, 1), c(FALSE, TRUE), c("No", "Yes"), c("no", "YES"), c(" no", " yes"),
    c("FALSE", "true"), c("0", "1"), c("9", "10"), factor(c("b", "a"), c("unused", "b", "a")),
    ordered(c("low", "high"), c("low", "high"))
  )
  for (form in forms) {
    sample <- prepared(t = form, m = form, y = form, x = form)
    for (name in c("t", "m", "y", "x")) {
      expect_identical(as_codes(sample, name), people()$t)
    }
    expect_identical(sample$levels$y, trimws(as.character(form)))
    arms <- exposure_arms(resolve_contrast(sample, "t", NULL), sample$data$t)
    expect_identical(as_codes(sample, "t", arms$exposed), rep(1, 60))
    expect_identical(as_codes(sample, "t", arms$reference), rep(0, 60))
  }
})

test_that("text without an order needs one as exposure or outcome", {
  expect_refused(prepared(y = c("dead", "alive")), "`y` is text.*levels = c\\(\"alive\", \"dead\"")
  sample <- prepared(t = c("drug", "placebo"), m = c("low", "high"), x = c("F", "M"))
  expect_refused(resolve_contrast(sample, "t", NULL), "`t` is text.*contrast")
  expect_equal(resolve_contrast(sample, "t", c("placebo", "drug"))$label, "t = drug vs placebo")
  expect_refused(prepared(m = c("low", "mid", "high")), "`m` has 3 categories with no order")
  expect_message(prepared(y = factor(c("yes", "no"), c("yes", "no"))), "counts as\\s+the\\s+event")
})

test_that("wrappers around numbers are removed", {
  x <- people()$x
  day <- as.Date("2020-01-01") + 1:60
  for (form in list(I(x), matrix(x), array(x), stats::ts(x), as.difftime(x, units = "mins"))) {
    expect_identical(prepared(x = form)$data$x, x)
  }
  for (form in list(day, as.POSIXct(day, tz = "UTC"), as.POSIXlt(day))) {
    expect_identical(prepared(x = form)$data$x, as.double(day))
  }
  expect_refused(prepared(x = cbind(x, x)), "`x` is a matrix of 2 columns")
  expect_refused(prepared(x = as.list(x)), "`x` must hold numbers or categories")
  expect_refused(prepared(x = x + 1i), "`x` must hold numbers or categories")
})

test_that("haven's labels name the levels, and its declared codes are missing", {
  skip_if_not_installed("haven")
  t <- haven::labelled_spss(c(9, 2, rep(1:2, 29)), c(off = 1, on = 2, refused = 9), na_values = 9)
  m <- haven::labelled_spss(c(0, -8, sin(3:60)), na_range = c(-9, -7))
  y <- haven::labelled(c(0, 0, haven::tagged_na("a"), cos(4:60)), c(none = 0))
  expect_message(sample <- prepared(t = t, m = m, y = y), "Dropped 3 of 60")
  clean <- `row.names<-`(people(t = c(1, 2))[4:60, ], NULL)
  expect_identical(sample$data, clean, ignore_attr = "forms")
  expect_equal(resolve_contrast(sample, "t", NULL)$label, "t = on vs off")
  expect_equal(resolve_contrast(sample, "t", 2:1), resolve_contrast(sample, "t", c("on", "off")))

  grade <- haven::labelled(rep(1:3, 20), c(Less = 1, Same = 2, Greater = 3))
  expect_message(sample <- prepared(x = grade), "`x` is taken as categories")
  expect_identical(levels(sample$data$x), c("Less", "Same", "Greater"))
  expect_identical(prepare_newdata(sample, people(x = grade), "x")$data$x, sample$data$x)
  expect_message(prepared(y = grade), "`y` is taken as numbers")
})

test_that("incomplete rows are dropped, counted and lined up again", {
  data <- people(x = c("a", "b", "c"))
  data$m[c(2, 5)] <- c(NA, NaN)
  data$x[c(5, 7, 9)] <- c(NA, "", " ")
  row.names(data) <- 101:160
  expect_message(sample <- prepared(data = data), "Dropped 4 of 60.*`x` \\(3\\) and `m` \\(2\\)")
  expect_identical(sample$missing, c(t = 0L, m = 2L, y = 0L, x = 3L))
  aligned <- align_rows(sample, sample$data["y"])
  expect_identical(row.names(aligned), row.names(data))
  expect_identical(aligned$y, replace(data$y, c(2, 5, 7, 9), NA))
  expect_refused(prepared(x = NA), "No rows are left.*`x` \\(60\\)")
  expect_refused(prepared(data = people()[0, ]), "no rows")
})

test_that("wholly empty rows are not reported as missing values", {
  clean <- people(x = c("a", "b"), note = factor("n"))
  data <- rbind(clean, data.frame(t = NA, m = NA, y = NA, x = "", note = factor("")), NA)
  expect_no_message(sample <- prepared(data = data))
  expect_identical(sample$data, prepared(data = clean)$data)
})

test_that("a data.table that is changed in place leaves the sample alone", {
  skip_if_not_installed("data.table")
  table <- data.table::as.data.table(people())
  sample <- prepared(data = table)
  data.table::set(table, 1L, "y", 100)
  expect_identical(sample$data, people())
})

test_that("faults in names are told with their remedy", {
  data <- people(`body mass` = 1:60)
  expect_refused(prepare_sample(data, "t", NULL, "y", "Body.Mass"), "mean `body mass`")
  expect_refused(prepare_sample(data, "t", NULL, "y", "bdoy mass"), "mean `body mass`")
  expect_refused(prepare_sample(data, "t", NULL, "y", "{stop()} %s"), "no column `\\{stop")
  expect_refused(prepare_sample(data, "t", "m", "y", "m"), "`m` is given as mediator and as cov")
  expect_refused(prepare_sample(data, "t", NULL, "y", c("x", "x")), "`x` is listed twice")
  expect_refused(prepare_sample(data, c("t", "m"), NULL, "y", NULL), "one column name")
  expect_refused(prepare_sample(data, "t", NULL, "y", ~x), "must be column names")
  expect_refused(prepared(data = cbind(data, x = 1)), "more than one column named `x`")
  expect_refused(prepared(data = as.matrix(data)), "as.data.frame")
  expect_refused(prepared(data = utils::read.csv(text = "t;m;y;x\n1;2;3;4")), "read.csv2")
})

test_that("numbers read as text are refused, in whatever way they were typed", {
  plain <- as.character(round(people()$x, 2))
  for (odd in c("n/a", "<0.1", "1,5", ".", "12 kg", "#DIV/0!", "1 200")) {
    expect_refused(prepared(x = replace(plain, 3, odd)), "`x` holds numbers as text")
    expect_refused(prepared(x = factor(replace(plain, 3, odd))), "`x` holds numbers as a factor")
  }
  forms <- list(
    plain, chartr(".", ",", plain), paste0(plain, "%"), paste0("$", plain), paste(plain, "kg"),
    c("0", "1", "n/a"), c("1,5", "2,5"), c("1", "2", "3")
  )
  for (form in forms) {
    expect_refused(prepared(x = form), "`x` holds numbers as text")
  }
  expect_refused(prepared(x = format(as.Date("2020-01-01") + 1:5, "%d/%m/%Y")), "as.Date")
  expect_refused(prepared(x = c("No", "Yes", "N/A")), "missing value")
  expect_message(prepared(x = factor(c("No", "Yes", "N/A"))), "taken as a\\s+category")
})

test_that("real categories that contain digits are accepted", {
  forms <- list(c("18-25", "26-40", "over 40"), c("T1", "T2", "T3"), factor(c(0.5, 1, 2)))
  for (form in forms) {
    expect_equal(nlevels(prepared(x = form)$data$x), 3)
  }
  expect_equal(nlevels(prepared(x = factor(1:15))$data$x), 15)
})

test_that("slips of typing and identifiers are refused", {
  for (slip in c("yes", "Yes ", "Yes\u00a0")) {
    expect_refused(prepared(x = c("Yes", "No", slip)), "`x` has values that differ only")
    expect_refused(prepared(x = factor(c("Yes", "No", slip))), "`x` has values that differ only")
  }
  for (slip in c("Yse", "Yes.", "<b>Yes</b>")) {
    expect_message(prepared(x = c(slip, rep(c("Yes", "No"), 30)[-1])), "occurs in one row only")
  }
  expect_refused(prepared(x = paste0("id", 1:60)), "`x` has 60 different.*identifier")
  expect_refused(prepared(x = factor(1:30)), "identifier")
  invalid <- `Encoding<-`(c("caf\xe9", "tea"), "UTF-8")
  expect_refused(prepared(x = invalid), "`x` holds text that is not valid")
})

test_that("infinite and constant columns are named", {
  expect_refused(prepared(x = c(1, 2, -Inf)), "`x` is -Inf in row 3")
  expect_refused(prepared(y = 1e200 * 1:3), "`y` is 1e\\+200 in row 1")
  expect_refused(prepared(y = 1e-200 * 1:3), "`y` varies by only")
  expect_refused(prepared(t = "Yes"), "exposure `t` is \"Yes\" in every row")
  expect_refused(prepared(m = c(0.3, 0.1 + 0.2)), "mediator `m` is 0.3 in every row")
  expect_message(prepared(x = 4), "covariate `x` has the same value")
})

test_that("an undeclared missing code is a reason for doubt", {
  expect_match(prepared(x = c(1:29, -999))$doubts[["missing_code"]], "`x` is -999 in 2 rows")
  expect_match(prepared(t = c(0, 1, 99))$doubts[["missing_code"]], "`t` is 99")
  expect_match(prepared(y = c(0, 1, 9))$doubts[["missing_code"]], "`y` is 9 in 20 rows")
  expect_match(prepared(x = c(1:28, 998, 999))$doubts[["missing_code"]], "998 or 999 in 4 rows")
  expect_match(prepared(x = c(1:29, -999.9))$doubts[["missing_code"]], "-999.9 in 2 rows")
  expect_null(prepared(x = 0:9)$doubts)
  expect_null(prepared(x = 7:9)$doubts)
  expect_null(prepared(x = 40:99)$doubts)
  expect_null(prepared(x = c(0, 99))$doubts)
})

test_that("a stray value in a binary variable is a reason for doubt", {
  slipped <- c(-1, 2, rep(0:1, 29))
  expect_match(
    prepared(y = slipped)$doubts[["stray_value"]], "0 or 1 in all but 2 rows, where it is -1 or 2"
  )
  expect_null(prepared(y = -1:1)$doubts)
  expect_null(prepared(x = slipped)$doubts)
})

test_that("a rare value of a binary variable is a reason for doubt", {
  rare <- rep(c("Yes", "No"), c(3, 57))
  expect_match(prepared(y = rare)$doubts[["rare_value"]], "Only 3 of 60 rows have y = Yes")
  expect_match(prepared(t = c(1, rep(2, 59)))$doubts[["rare_value"]], "1 of 60 rows has t = 1")
  expect_null(prepared(x = rare)$doubts)
})

test_that("a survival time stays one, as the outcome only", {
  skip_if_not_installed("survival")
  time <- survival::Surv(c(NA, 2:60), rep(0:1, 30))
  sample <- suppressMessages(prepared(y = time))
  expect_equal(sample$data$y, time[-1])
  expect_equal(nrow(sample$data), 59)
  expect_refused(suppressMessages(prepared(x = time)), "only the outcome")
  expect_refused(prepared(y = survival::Surv(1:60, 2:61, rep(1, 60))), "right-censored")
})

test_that("contrasts are in the data's own units or levels", {
  sample <- prepared(t = 1:60)
  expect_warning(shift <- resolve_contrast(sample, "t", NULL), "30% of people")
  expect_equal(exposure_arms(shift, 1:3), list(reference = 1:3, exposed = 1:3 + sd(1:60)))
  expect_equal(shift$label, "t + 17.5 (one SD) vs as observed (30% go beyond its range)")
  values <- resolve_contrast(sample, "t", c(exposed = 20, reference = 10))
  expect_equal(exposure_arms(values, c(1, 2)), list(reference = c(10, 10), exposed = c(20, 20)))
  expect_warning(resolve_contrast(sample, "t", c(0, 100)), class = "throughline_extrapolation")
  for (wrong in list(1, c(1, 1), c(1, NA), c(1, Inf), c("a", "b"), list(1, 2))) {
    expect_refused(resolve_contrast(sample, "t", wrong), "`contrast` must")
  }

  sample <- prepared(t = c("none", "low", "high"))
  expect_refused(resolve_contrast(sample, "t", NULL), "`t` has 3 levels.*contrast = c")
  expect_refused(resolve_contrast(sample, "t", c("none", "mid")), "\"mid\".*never takes")
  arms <- exposure_arms(resolve_contrast(sample, "t", c("none", "High")), sample$data$t[1])
  expect_identical(arms$exposed, factor("high", levels(sample$data$t)))
})

test_that("new data are coded as the sample was", {
  sample <- prepared(t = 1:2, m = c(FALSE, TRUE), x = factor(c("b", "a", "c"), c("c", "b", "a")))
  one <- prepare_newdata(sample, data.frame(x = "A ", t = 2L, m = TRUE), c("t", "m", "x"))$data
  expect_identical(one, `row.names<-`(sample$data[2, c("t", "m", "x")], NULL))
  expect_equal(as_codes(sample, "t", one$t), 1)
  expect_equal(nrow(prepare_newdata(sample, people(), NULL)$data), 60)
  expect_refused(prepare_newdata(sample, data.frame(x = "d"), "x"), "`x`.*\"d\".*not seen")
  expect_refused(prepare_newdata(sample, data.frame(t = 0), "t"), "`t`.*0.*not seen")
  expect_refused(prepare_newdata(sample, data.frame(y = "1,5"), "y"), "`y`.*must be numbers")
  expect_refused(prepare_newdata(sample, data.frame(y = Inf), "y"), "`y` is Inf")
  expect_refused(prepare_newdata(sample, data.frame(y = Sys.Date()), "y"), "plain numbers")
  expect_refused(prepare_newdata(sample, data.frame(z = 1), "y"), "`newdata` has no column `y`")

  sample <- prepared(x = as.difftime(1:60, units = "days"))
  weeks <- data.frame(x = as.difftime(2, units = "weeks"))
  expect_equal(prepare_newdata(sample, weeks, "x")$data$x, 14)
})

test_that("requests past a limit are refused with the figure", {
  expect_refused(check_memory(3e12, "Keeping {all} draws"), "Keeping \\{all\\} draws.*3 TB.*8 GB")
  expect_null(check_memory(2e8, "A fit"))
  withr::local_options(throughline.max_memory = 1e20)
  expect_refused(check_memory(1e15, "A fit"), "more than this process can have")
  expect_refused(prepare_sample(people(), "t", "m", "y", paste0("x", 1:2000)), "2,000 columns")
})
