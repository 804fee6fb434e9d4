"""The commands."""

from typing import Annotated

import typer

import pcalg_joint
from pcalg_joint.cli.job import running
from pcalg_joint.cli.models import interventional_model, joint_model, posterior_model
from pcalg_joint.cli.options import (
    Center,
    DataOptions,
    FitOptions,
    Jobs,
    LassoOptions,
    Order,
    OutputOptions,
    PosteriorOptions,
    Scheduler,
    SearchOptions,
    Targets,
    analysis_option,
    model_option,
    number_or_word,
    split_names,
    with_option_groups,
)
from pcalg_joint.output.names import chosen_positions

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
Centring = Annotated[Center, model_option("With targets: centre each condition, or all rows as pcalg does.")]
Subsamples = Annotated[int, analysis_option("How many subsamples to draw.", "N")]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"pcalg-joint {pcalg_joint.__version__}")
        raise typer.Exit


@app.callback()
def describe(
    _: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """Estimate the causal networks of related groups, and how they differ."""


@app.command()
@with_option_groups
def joint(
    data: DataOptions, search: SearchOptions, lasso: LassoOptions, fit: FitOptions, output: OutputOptions
) -> None:
    """Estimate each group's network jointly (jointGES).

    Example: pcalg-joint joint data.csv --group subtype --out results/
    """
    with running(data, output) as job:
        model, groups = joint_model(job, search, lasso, fit)
        job.finish(model.fit(groups))


@app.command()
@with_option_groups
def gies(
    data: DataOptions,
    *,
    targets: Targets,
    center: Centring = Center.condition,
    search: SearchOptions,
    fit: FitOptions,
    output: OutputOptions,
) -> None:
    """Estimate one network from interventions with known targets (GIES).

    Example: pcalg-joint gies data.csv --group condition --targets targets.csv --out results/
    """
    with running(data, output) as job:
        model, groups = interventional_model(job, targets, center, search, fit)
        job.finish(model.fit(groups))


@app.command()
@with_option_groups
def jesc(
    data: DataOptions,
    *,
    order: Order = None,
    posterior: PosteriorOptions,
    fit: FitOptions,
    jobs: Jobs = None,
    output: OutputOptions,
) -> None:
    """Give every edge a posterior probability in every group (JESC).

    Example: pcalg-joint jesc data.csv --group subtype --out results/
    """
    with running(data, output) as job:
        model, groups = posterior_model(job, order, posterior, fit, jobs)
        job.finish(model.fit(groups))


@app.command()
@with_option_groups
def stability(
    data: DataOptions,
    *,
    subsamples: Subsamples = 100,
    fraction: Annotated[float, analysis_option("The share of each group in a subsample.", "X")] = 0.9,
    multipliers: Annotated[
        str, analysis_option("The multiples of the penalty to try.", "X,Y")
    ] = "1,1.5,2,2.5",
    threshold: Annotated[float, analysis_option("Keep edges found in more than this share.", "X")] = 0.6,
    by_group: Annotated[bool, analysis_option("Also count each group's edges.")] = True,
    compare_methods: Annotated[
        bool, analysis_option("Add the paper's table against separate GES and PC.", None, "--compare-methods")
    ] = False,
    targets: Targets = None,
    center: Centring = Center.condition,
    search: SearchOptions,
    lasso: LassoOptions,
    jesc: Annotated[bool, model_option("Resample JESC in place of jointGES.", None, "--jesc")] = False,
    order: Order = None,
    posterior: PosteriorOptions,
    fit: FitOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: OutputOptions,
) -> None:
    """Keep the edges that most subsamples find, and rank the hubs.

    The defaults are the jointGES paper's protocol. With --targets the estimator is GIES, with --jesc JESC.

    Example: pcalg-joint stability data.csv --group subtype --jobs 2 --out results/
    """
    from pcalg_joint.output.contents import settings_of

    with running(data, output) as job:
        if jesc and (targets, search, lasso) != (None, SearchOptions(), LassoOptions()):
            raise pcalg_joint.InputError(
                "`jesc` takes neither `targets` nor the search's or lasso's options."
            )
        if not jesc and (order, posterior) != (None, PosteriorOptions()):
            raise pcalg_joint.InputError("`order` and the options of the prior and the sampler need `jesc`.")
        if targets is None and center != Center.condition:
            raise pcalg_joint.InputError("`center` needs `targets`.")
        if targets is not None and lasso != LassoOptions():
            raise pcalg_joint.InputError("With `targets` the estimator is GIES, which has no lasso.")
        if jesc:
            model, groups = posterior_model(job, order, posterior, fit, jobs=None)
        elif targets is None:
            model, groups = joint_model(job, search, lasso, fit)
        else:
            model, groups = interventional_model(job, targets, center, search, fit)
        protocol = {
            "n_subsamples": subsamples,
            "fraction": fraction,
            "multipliers": [number_or_word(value) for value in split_names([multipliers])],
            "threshold": threshold,
            "by_group": by_group,
        }
        workers = {"n_jobs": jobs, "scheduler": scheduler, "random_state": fit.seed}
        methods = None
        if compare_methods:
            methods = pcalg_joint.compare_methods(groups, n_subsamples=subsamples, **workers)
        selection = pcalg_joint.stability_selection(model, groups, **protocol, **workers)
        settings = (
            protocol | {"multipliers": list(selection.multipliers)} | (settings_of(model) if jesc else {})
        )
        job.finish(selection, settings, methods=methods)


@app.command()
@with_option_groups
def differences(
    data: DataOptions,
    *,
    fdr: Annotated[float, analysis_option("The false discovery rate.", "X")] = 0.05,
    confidence: Annotated[float, analysis_option("The level of the weights' intervals.", "X")] = 0.95,
    negligible: Annotated[float, analysis_option("A standardised weight that counts as none.", "X")] = 0.2,
    reference: Annotated[
        str | None, analysis_option("Contrast each group with this one only.", "GROUP")
    ] = None,
    subsamples: Subsamples = 40,
    search: SearchOptions,
    lasso: LassoOptions,
    fit: FitOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: OutputOptions,
) -> None:
    """Test which edges differ between the groups, with a controlled false discovery rate.

    Example: pcalg-joint differences data.csv --group subtype --covariates batch --out results/
    """
    with running(data, output) as job:
        model, groups = joint_model(job, search, lasso, fit, one_scale=True)
        chosen_positions(reference, groups.labels, "group")
        test = {"fdr": fdr, "confidence": confidence, "negligible": negligible, "n_subsamples": subsamples}
        comparison = pcalg_joint.compare_groups(
            model, groups, **test, n_jobs=jobs, scheduler=scheduler, random_state=fit.seed
        )
        job.finish(comparison, test, contrasts=None if reference is None else comparison.contrasts(reference))


@app.command()
def doctor() -> None:
    """Look for R, rpy2 and pcalg, and say how to get what is missing."""
    from pcalg_joint.rsession.doctor import diagnose

    findings = diagnose()
    width = max(len(finding.name) for finding in findings)
    for finding in findings:
        typer.echo(f"{'ok' if finding.ok else 'missing':8}{finding.name:{width}}  {finding.detail}")
    if not all(finding.ok for finding in findings):
        typer.echo("\nThe commands work all the same, on the built-in engine, with the same results.")
