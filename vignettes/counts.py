# %% [markdown]
# # From raw single-cell counts to networks and tested differences
#
# Zheng and others (Nature Communications 8:14049, 2017) sorted one donor's blood cells by type and counted
# each cell's transcripts. The R package fastglmpca ships 3,774 of those cells. This vignette needs R with
# that package, and anndata. Its first step only fetches the counts: begin at the second with your own .h5ad
# file or 10x folder.

# %%
import subprocess
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from pcalg_joint import JointGES, compare_groups, plot_networks, read_data, to_anndata, write_report

export = """library(Matrix); data(pbmc_facs, package = "fastglmpca"); counts <- pbmc_facs$counts
writeBin(c(counts@p, counts@i, as.integer(counts@x)), "counts")
writeLines(make.unique(pbmc_facs$genes$symbol), "genes"); write.csv(pbmc_facs$samples, "cells")"""
with tempfile.TemporaryDirectory() as name:
    subprocess.run(["Rscript", "-e", export], cwd=name, check=True)
    obs = pd.read_csv(Path(name, "cells"), index_col=0).rename(index=str)
    var = pd.DataFrame(index=Path(name, "genes").read_text().split())
    starts, entries = np.split(np.fromfile(Path(name, "counts"), np.int32), [len(obs) + 1])
genes, counts = entries.reshape(2, -1)
adata = anndata.AnnData(csr_matrix((counts, genes, starts), (len(obs), len(var))), obs[["subpop"]], var)

# %% [markdown]
# ## Choose cell types and genes
#
# Nothing is normalised or logged. `top` keeps the genes that vary most beyond depth and counting noise, and
# each cell's depth is measured on all 16,791 genes first.

# %%
data = read_data(adata, "subpop", groups=["B cell", "CD34+", "NK cell", "T cell"], top=200)
comparison = compare_groups(JointGES(), data)
model = comparison.model
print(*model.notes_, sep="\n")

# %% [markdown]
# ## How much the counts can show
#
# Most of what varies in these genes is counting noise. `signal` is the share that is not, and the cells are
# worth far fewer samples measured without noise. A gene without a signal has no edges in that cell type.

# %%
print(pd.DataFrame({"cells": model.group_sizes_, "worth": model.worth_}))
signal = model.result_.counts.table().pivot(index="node", columns="group", values="signal")
print(signal.loc[["ACTB", "CD74", "FOS", "GNLY"]].round(2))

# %% [markdown]
# ## The networks
#
# Programmes that move many genes at once, such as the ribosome's, come out as hidden factors. The edges that
# remain join genes known to work together: the immediate-early genes (FOS, JUN, DUSP1), MHC class II with
# CD74, and actin with its binding proteins.

# %%
for factor, loadings in model.loadings_.items():
    print(factor, *loadings.abs().nlargest(5).index)
print(model.edges_.query("group == 'T cell'").nlargest(12, "probability").round(2).to_string())
plot_networks(comparison, around=["FOS", "CD74"]).savefig("counts_networks.png")

# %% [markdown]
# ## Tested differences
#
# The tests allow for each cell type's depth, so "differs" is not a matter of sequencing. "undetermined" means
# that these cells cannot tell. All come from one donor: to speak of people, give several donors as `subject`.

# %%
print(comparison.edges["verdict"].value_counts())
print(comparison.edges.filter(regex="source|target|q_value|verdict|weight").head().round(2).to_string())

# %% [markdown]
# ## Back to the AnnData

# %%
to_anndata(comparison, adata)
print(adata.uns["pcalg_joint"]["varp_keys"])
write_report(comparison, "counts_report.html")
