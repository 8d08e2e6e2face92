# The work of tools/vignettes. Set no chunk options in the documents: they are all here.

knit_document <- function(name) {
  is_readme <- name == "README"
  withr::local_dir(if (is_readme) "." else "vignettes")
  files <- if (is_readme) c("README.Rmd", "README.md") else paste0(name, c(".Rmd.orig", ".Rmd"))
  stopifnot("There is no document of that name" = file.exists(files[1]))
  figures <- paste0(if (is_readme) "man/", "figures/", name, "-")
  unlink(paste0(figures, "*"))
  knitr::opts_chunk$set(
    collapse = TRUE, comment = "#>", error = FALSE,
    fig.path = figures, fig.width = 8, fig.height = 4.5, dpi = 84, fig.cap = ""
  )
  set.seed(1)
  knitr::knit(files[1], files[2], envir = new.env(), quiet = TRUE)
  message("Knitted ", files[2])
}

options(width = 90, cli.progress_show_after = Inf)
chosen <- commandArgs(trailingOnly = TRUE)
every <- c("README", sub("\\.Rmd\\.orig$", "", list.files("vignettes", "\\.Rmd\\.orig$")))
for (name in if (length(chosen) > 0) chosen else every) {
  knit_document(name)
}
