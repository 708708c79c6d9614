# Usage: Rscript trees_peers.R PEER FILE RESAMPLES
# Prints the CPU seconds of the call, then for each group its support and members.

arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
file <- arguments[2]
suppressMessages(library(peer, character.only = TRUE))

groups_of <- function(tree, shares) {
  members <- lapply(ape::prop.part(tree), function(tips) tree$tip.label[tips])
  Map(c, shares, members)[-1]
}

if (peer == "pvclust") {
  table <- read.csv(file, row.names = 1, check.names = FALSE)
  run <- function(count) pvclust(table, nboot = count, quiet = TRUE)
  report <- function(fit, count) {
    members <- lapply(pvclust:::hc2split(fit$hclust)$member, function(i) names(table)[i])
    head(Map(c, fit$count$r6 / count, members), -1)
  }
} else if (peer == "ape") {
  sequences <- ape::read.dna(file, "fasta")
  has_gaps <- ape::base.freq(sequences, all = TRUE)[-(1:4)] > 0  # pairwise deletion is slower
  build <- function(x) nj(dist.dna(x, "K80", pairwise.deletion = any(has_gaps)))
  tree <- build(sequences)
  run <- function(count) boot.phylo(tree, sequences, build, count, quiet = TRUE, rooted = FALSE)
  report <- function(counts, count) groups_of(tree, ifelse(is.na(counts), 0, counts) / count)
} else {
  sequences <- read.phyDat(file, "fasta")
  build <- function(x) ape::nj(dist.hamming(x))
  tree <- build(sequences)
  run <- function(count) ape::prop.clades(tree, bootstrap.phyDat(sequences, build, count))
  report <- function(counts, count) groups_of(tree, ifelse(is.na(counts), 0, counts) / count)
}

set.seed(1)
count <- as.integer(arguments[3])
invisible(run(2))
seconds <- system.time(result <- run(count))
cat(seconds[["user.self"]] + seconds[["sys.self"]], "\n")
for (group in report(result, count)) cat(paste(group, collapse = "\t"), "\n", sep = "")
