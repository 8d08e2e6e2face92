#' @keywords internal
#' @useDynLib throughline, .registration = TRUE
#' @importFrom rlang %||% .data
"_PACKAGE"
