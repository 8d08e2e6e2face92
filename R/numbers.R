# Numbers as text. The package writes English, where commas part thousands and the items of a list,
# and its labels name columns of draws. So it writes a decimal point whatever `OutDec` says.

local_decimal_point <- function(frame = parent.frame()) {
  if (getOption("OutDec") != ".") {
    rlang::local_options(OutDec = ".", .frame = frame)
  }
}

format_plain <- function(...) {
  local_decimal_point()
  format(...)
}

# For a number that is to be pasted into text.
number_text <- function(values) {
  local_decimal_point()
  paste(values)
}

big_number <- function(number) {
  format_plain(number, big.mark = ",", scientific = FALSE, trim = TRUE)
}

# Short, unless that would make two numbers look the same.
format_values <- function(numbers) {
  text <- vapply(numbers, format_plain, "", digits = 7, scientific = 4)
  if (anyDuplicated(text)) vapply(numbers, format_plain, "", digits = 17) else text
}
