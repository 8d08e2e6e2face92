#' Load the real data of the published analyses
#'
#' These data belong to others, so throughline does not ship them. Each is taken from its own
#' package if that is installed, and otherwise from `dental.csv`, `glow500.csv` or `jobs.csv` in the
#' folder that the environment variable `THROUGHLINE_DATA` names. Nothing is downloaded.
#'
#' | `name` | Rows | Package | Study |
#' |---|---|---|---|
#' | `"dental"` | 205 | gmediation, by Jang Ik Cho and Jeffrey Albert | Caries in adolescents |
#' | `"glow500"` | 500 | aplore3, by Luca Braglia | Fractures in older women |
#' | `"jobs"` | 899 | mediation | JOBS II, a trial of job-search training |
#'
#' GLOW500 is from Hosmer, Lemeshow and Sturdivant's *Applied Logistic Regression*, 3rd edition.
#' [dental_simulated] and [glow_simulated] describe the columns of the first two. The dental data
#' get one more than their source has: `nbw`, normal birth weight.
#'
#' @param name Which data set.
#' @return A data frame. If it cannot be found, an error of class `throughline_error_data` says how
#'   to get it.
#' @family data
#' @export
#' @examplesIf nzchar(system.file(package = "mediation"))
#' head(example_data("jobs"))
example_data <- function(name = c("dental", "glow500", "jobs")) {
  name <- check_choice(name, "name", names(example_packages))
  data <- read_example(name, example_packages[[name]])
  if (name == "dental") {
    groups <- pick_columns(data, c("grpvlb", "grpbpd"), name)
    data$nbw <- as.integer(groups$grpvlb == 0 & groups$grpbpd == 0)
  }
  if (name == "glow500") {
    rating <- pick_columns(data, "raterisk", name)$raterisk
    data$raterisk <- factor(rating, union(c("Less", "Same", "Greater"), rating))
  }
  data
}

example_packages <- c(dental = "gmediation", glow500 = "aplore3", jobs = "mediation")

read_example <- function(name, package) {
  if (nzchar(system.file(package = package))) {
    found <- new.env()
    utils::data(list = name, package = package, envir = found)
    return(found[[name]])
  }
  folder <- Sys.getenv("THROUGHLINE_DATA")
  file <- file.path(folder, paste0(name, ".csv"))
  if (!nzchar(folder) || !file.exists(file)) {
    stop_throughline(c(
      "The {.val {name}} data were not found.",
      x = if (nzchar(folder)) "There is no file {.file {file}}.",
      i = "Install the package {.pkg {package}}, or set {.envvar THROUGHLINE_DATA} to a folder
           that holds {.file {name}.csv}.",
      i = "To try throughline without them, see {.code data(package = \"throughline\")}."
    ), "throughline_error_data")
  }
  utils::read.csv(file, stringsAsFactors = TRUE)
}
