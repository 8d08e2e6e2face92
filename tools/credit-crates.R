# Writes inst/AUTHORS, the credits of the Rust crates that a release tarball bundles.

metadata <- system2("cargo", stdout = TRUE, c(
  "metadata --locked --format-version 1 --manifest-path src/rust/Cargo.toml"
))
crates <- jsonlite::fromJSON(metadata)$packages
crates <- crates[!is.na(crates$source), ]
# Cargo reads every bundled manifest, even of crates for other platforms, and 1.81 stops at these.
stopifnot("Pin the crates of Rust's 2024 edition to older versions" = all(crates$edition < "2024"))
authors <- vapply(crates$authors, function(names) toString(sub(" *<.*>", "", names)), "")
authors[authors == ""] <- paste("The", crates$name[authors == ""], "developers")

writeLines(useBytes = TRUE, con = "inst/AUTHORS", c(
  "The source tarball bundles these Rust crates in src/rust/vendor.tar.xz, with their licence",
  "files. Their authors hold their copyright.",
  sprintf(
    "\n%s %s\n  Authors: %s\n  Licence: %s\n  Source:  %s",
    crates$name, crates$version, authors, crates$license, crates$repository
  )
))
