# The real data, through the ways in which people save and load them.

fit_glow <- function(data) {
  covariates <- c("age", "raterisk", "momfrac")
  overheard(front_doors$ordered(data, "priorfrac", "bmi", "fracture", covariates))$value
}

test_that("each writer and its reader give the clean result", {
  skip_if_not_installed("readr")
  skip_if_not_installed("haven")
  skip_if_not_installed("data.table")
  glow <- real_data("glow500")
  expected <- fit_glow(glow)
  file <- withr::local_tempfile()
  quietly <- function(read) function(file) suppressMessages(read(file, show_col_types = FALSE))
  routes <- list(
    c(utils::write.csv, utils::read.csv),
    c(utils::write.csv2, utils::read.csv2),
    c(readr::write_excel_csv, quietly(readr::read_csv)),
    c(readr::write_excel_csv2, quietly(readr::read_csv2)),
    c(data.table::fwrite, data.table::fread),
    c(haven::write_sav, haven::read_sav),
    c(haven::write_dta, haven::read_dta)
  )
  for (route in routes) {
    route[[1]](glow, file)
    expect_same_effects(fit_glow(route[[2]](file)), expected)
  }
})

test_that("other letter case, padding and blank rows give the clean result", {
  glow <- real_data("glow500")
  lines <- utils::capture.output(utils::write.csv(glow, row.names = FALSE, quote = FALSE))
  expected <- fit_glow(utils::read.csv(text = lines))$means
  blank <- strrep(",", ncol(glow) - 1)
  bodies <- list(toupper(lines[-1]), gsub(",", ", ", lines[-1]), c(blank, lines[-1], "", blank))
  for (body in bodies) {
    for (factors in c(FALSE, TRUE)) {
      data <- utils::read.csv(text = c(lines[1], body), stringsAsFactors = factors)
      expect_equal(fit_glow(data)$means, expected)
    }
  }
})

test_that("a file read with the wrong reader gets a message that names the cause", {
  glow <- real_data("glow500")
  commas <- utils::capture.output(utils::write.csv(glow, row.names = FALSE))
  semicolons <- utils::capture.output(utils::write.csv2(glow, row.names = FALSE))
  expect_refused(fit_glow(utils::read.csv2(text = commas)), "wrong separator")
  expect_refused(fit_glow(utils::read.csv(text = semicolons, sep = ";")), "`bmi`.*decimal commas")
  titled <- c(paste0("GLOW", strrep(",", ncol(glow) - 1)), commas)
  expect_refused(fit_glow(utils::read.csv(text = titled)), "header is the first line")
})
