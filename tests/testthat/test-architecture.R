# In a checkout, and where R CMD check unpacks the package.
source_folder <- function() {
  folders <- testthat::test_path("..", "..", c(".", "00_pkg_src/throughline"), "R")
  folders[file.exists(file.path(folders, "core.R"))][1]
}

# A row for each `name` that one file uses and another defines. A method is reached through its
# generic, which is how a lower file lets a higher one act, so that is no call.
calls_between_files <- function(folder) {
  paths <- list.files(folder, "[.]R$", full.names = TRUE)
  code <- stats::setNames(lapply(paths, parse, encoding = "UTF-8"), basename(paths))
  defined <- lapply(code, function(file) {
    vapply(Filter(\(part) rlang::is_call(part, "<-"), file), \(part) as.character(part[[2]]), "")
  })
  home <- stats::setNames(rep(names(defined), lengths(defined)), unlist(defined))
  do.call(rbind, lapply(names(code), function(file) {
    used <- unlist(lapply(code[[file]], function(part) {
      codetools::findGlobals(as.function(list(part), baseenv()))
    }))
    used <- setdiff(intersect(used, names(home)), defined[[file]])
    data.frame(from = rep(file, length(used)), to = unname(home[used]), name = used)
  }))
}

# A shortest circle, as its calls, or `NULL`.
shortest_circle <- function(calls) {
  files <- union(calls$from, calls$to)
  links <- unclass(table(factor(calls$from, files), factor(calls$to, files))) > 0
  circles <- lapply(seq_along(files), function(start) {
    previous <- search_from(links, which(links[start, ]))
    if (!is.na(previous[start])) files[c(start, route_to(previous, start))]
  })
  circles <- Filter(length, circles)
  if (length(circles) > 0) {
    circle <- circles[[which.min(lengths(circles))]]
    steps <- match(paste(circle[-length(circle)], circle[-1]), paste(calls$from, calls$to))
    with(calls[steps, ], paste(from, "uses", name, "of", to))
  }
}

test_that("a circle is found and named", {
  folder <- withr::local_tempdir()
  writeLines("first <- function(x) second(x$third)", file.path(folder, "a.R"))
  writeLines("second <- function(first) lapply(first, third)", file.path(folder, "b.R"))
  writeLines("third <- function() 1", file.path(folder, "c.R"))
  expect_null(shortest_circle(calls_between_files(folder)))
  writeLines("third <- function(x = first()) x", file.path(folder, "c.R"))
  expect_equal(
    shortest_circle(calls_between_files(folder)),
    c("a.R uses second of b.R", "b.R uses third of c.R", "c.R uses first of a.R")
  )
})

test_that("the files of R/ call each other in no circle", {
  skip_if(is.na(source_folder()), "only the installed package is at hand")
  circle <- shortest_circle(calls_between_files(source_folder()))
  expect(is.null(circle), paste(c("These files call each other:", circle), collapse = "\n"))
})

test_that("the files of R/ keep to the layers of docs/architecture.md", {
  page <- file.path(source_folder(), "..", "docs", "architecture.md")
  skip_if_not(file.exists(page), "only a checkout has the docs")
  lines <- readLines(page)
  lines <- lines[-seq_len(match("| Files | Job |", lines) + 1)]
  cells <- sub("^[|] (.*?) [|].*", "\\1", lines[seq_len(match("", lines) - 1)], perl = TRUE)
  files <- list.files(source_folder(), "[.]R$")
  layer <- stats::setNames(rep(NA, length(files)), files)
  for (row in seq_along(cells)) {
    for (glob in strsplit(gsub("`", "", cells[row]), ", ")[[1]]) {
      layer[grepl(utils::glob2rx(paste0(glob, ".R")), files)] <- row
    }
  }
  expect_equal(files[is.na(layer)], character())
  calls <- calls_between_files(source_folder())
  wrong <- calls[which(layer[calls$from] < layer[calls$to]), ]
  expect_equal(sprintf("%s uses %s of %s", wrong$from, wrong$name, wrong$to), character())
})
