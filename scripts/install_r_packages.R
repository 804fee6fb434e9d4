# Installs the named packages where they are missing, and then pcalgjoint, into the first library.
wanted <- commandArgs(trailingOnly = TRUE)
# Only their data sets are used, so their code is not compiled.
data_only <- "fastglmpca"
target <- .libPaths()[1]
present <- function(package) {
  # Debian's reticulate is too old for numpy 2.
  nzchar(system.file(package = package)) && (package != "reticulate" || packageVersion(package) >= "1.41")
}

absent <- Filter(Negate(present), wanted)
if (length(absent)) {
  if (identical(getOption("repos")[["CRAN"]], "@CRAN@")) chooseCRANmirror(ind = 1, local.only = TRUE)
  # pcalg needs two packages from Bioconductor.
  if (!present("graph") || !present("RBGL")) setRepositories(ind = 1:2)
  Sys.setenv(MAKEFLAGS = paste0("-j", parallel::detectCores()))
  install.packages(
    absent, lib = target,
    INSTALL_opts = sapply(data_only, function(package) c("--no-libs", "--no-test-load"), simplify = FALSE)
  )
  # install.packages() only warns when a build fails.
  find.package(absent)
  for (package in setdiff(absent, data_only)) loadNamespace(package)
}
package <- normalizePath("r_bridge")
# Only a built package holds its vignette.
if (present("rmarkdown") && rmarkdown::pandoc_available()) {
  Sys.setenv(PCALGJOINT_VIGNETTE = "text", R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  setwd(tempdir())
  if (tools::Rcmd(c("build", shQuote(package)), stdout = FALSE, stderr = FALSE) != 0) {
    stop("R CMD build r_bridge failed; run it to see why.")
  }
  package <- Sys.glob("pcalgjoint_*.tar.gz")
}
if (tools::Rcmd(c("INSTALL", "-l", shQuote(target), shQuote(package)), stdout = FALSE, stderr = FALSE) != 0) {
  stop("R CMD INSTALL r_bridge failed; run it to see why.")
}
