"""The commands."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

import pcalg_joint
from pcalg_joint.cli import saved
from pcalg_joint.cli.job import running
from pcalg_joint.cli.models import interventional_model, joint_model, posterior_model
from pcalg_joint.cli.options import (
    DataOptions,
    FitOptions,
    Jobs,
    LassoOptions,
    OutputOptions,
    PosteriorOptions,
    Scheduler,
    ScreenOptions,
    SearchOptions,
    analysis_option,
    given,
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
Subsamples = Annotated[int | None, analysis_option("How many subsamples to draw.", "N")]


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
    data: DataOptions,
    *,
    search: SearchOptions,
    lasso: LassoOptions,
    fit: FitOptions,
    jobs: Jobs = None,
    output: OutputOptions,
) -> None:
    """Estimate each group's network jointly (jointGES).

    Example: pcalg-joint joint data.csv --group subtype --out results/
    """
    with running(output) as job:
        model, dataset = joint_model(job, data, search, lasso, fit)
        job.finish(model.set_params(n_jobs=jobs).fit(dataset))


@app.command()
@with_option_groups
def gies(
    data: DataOptions,
    *,
    screen: ScreenOptions,
    search: SearchOptions,
    fit: FitOptions,
    jobs: Jobs = None,
    output: OutputOptions,
) -> None:
    """Estimate one network from perturbations, with known or unknown targets (GIES).

    Example: pcalg-joint gies screen.h5ad --group guide --targets labels --control NT --out results/
    """
    with running(output) as job:
        model, dataset = interventional_model(job, data, screen, search, fit)
        job.finish(model.set_params(n_jobs=jobs).fit(dataset))


@app.command()
@with_option_groups
def jesc(
    data: DataOptions,
    *,
    posterior: PosteriorOptions,
    fit: FitOptions,
    jobs: Jobs = None,
    output: OutputOptions,
) -> None:
    """Give every edge a posterior probability in every group (JESC).

    Example: pcalg-joint jesc data.csv --group subtype --out results/
    """
    with running(output) as job:
        model, dataset = posterior_model(job, data, posterior, fit)
        job.finish(model.set_params(n_jobs=jobs).fit(dataset))


@app.command()
@with_option_groups
def stability(
    data: DataOptions,
    *,
    subsamples: Subsamples = None,
    fraction: Annotated[float | None, analysis_option("The share of each group in a subsample.", "X")] = None,
    multipliers: Annotated[str | None, analysis_option("The multiples of the penalty to try.", "X,Y")] = None,
    threshold: Annotated[float | None, analysis_option("Keep edges found in over this share.", "X")] = None,
    by_group: Annotated[bool | None, analysis_option("Also count each group's edges.")] = None,
    compare_methods: Annotated[
        bool, analysis_option("Add the paper's table against separate GES and PC.", None, "--compare-methods")
    ] = False,
    screen: ScreenOptions,
    search: SearchOptions,
    lasso: LassoOptions,
    jesc: Annotated[bool, model_option("Resample JESC in place of jointGES.", None, "--jesc")] = False,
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

    with running(output) as job:
        _refuse_mixed_estimators(jesc, screen, search, lasso, posterior)
        if jesc:
            model, dataset = posterior_model(job, data, posterior, fit)
        elif screen.targets is None:
            model, dataset = joint_model(job, data, search, lasso, fit)
        else:
            model, dataset = interventional_model(job, data, screen, search, fit)
        path = multipliers and [number_or_word(value) for value in split_names([multipliers])]
        protocol = _or_defaults(pcalg_joint.stability_selection, fraction=fraction, by_group=by_group)
        draws = given(n_subsamples=subsamples, n_jobs=jobs, scheduler=scheduler, random_state=fit.seed)
        methods = pcalg_joint.compare_methods(dataset, **draws) if compare_methods else None
        selection = pcalg_joint.stability_selection(
            model, dataset, **protocol, **given(multipliers=path, threshold=threshold), **draws
        )
        job.finish(selection, settings_of(model) | protocol, methods=methods)


def _or_defaults(analysis: Callable[..., Any], **settings: Any) -> dict[str, Any]:
    """The settings, with the analysis's own default for each that was left out, so that it is on record."""
    parameters = inspect.signature(analysis).parameters
    return {name: parameters[name].default for name in settings} | given(**settings)


def _refuse_mixed_estimators(
    jesc: bool, screen: ScreenOptions, search: SearchOptions, lasso: LassoOptions, posterior: PosteriorOptions
) -> None:
    if jesc and (screen, search, lasso) != (ScreenOptions(), SearchOptions(), LassoOptions()):
        raise pcalg_joint.InputError("`jesc` takes neither `targets` nor the search's or lasso's options.")
    if not jesc and posterior != PosteriorOptions():
        raise pcalg_joint.InputError("`order` and the options of the prior and the sampler need `jesc`.")
    if screen.targets is None and (stray := given(**vars(screen))):
        raise pcalg_joint.InputError(f"`{min(stray)}` needs `targets`.")
    if screen.targets is not None and lasso != LassoOptions():
        raise pcalg_joint.InputError("With `targets` the estimator is GIES, which has no lasso.")


@app.command()
@with_option_groups
def differences(
    data: DataOptions,
    *,
    fdr: Annotated[float | None, analysis_option("The false discovery rate.", "X")] = None,
    confidence: Annotated[float | None, analysis_option("The level of the weights' intervals.", "X")] = None,
    negligible: Annotated[
        float | None, analysis_option("A standardised weight that counts as none.", "X")
    ] = None,
    reference: Annotated[str | None, analysis_option("Contrast each group with this one.", "GROUP")] = None,
    subsamples: Subsamples = None,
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
    with running(output) as job:
        model, dataset = joint_model(job, data, search, lasso, fit, one_scale=True)
        chosen_positions(reference, [] if dataset.y is None else list(dataset.y.cat.categories), "group")
        test = _or_defaults(
            pcalg_joint.compare_groups,
            fdr=fdr,
            confidence=confidence,
            negligible=negligible,
            n_subsamples=subsamples,
        )
        workers = given(n_jobs=jobs, scheduler=scheduler, random_state=fit.seed)
        comparison = pcalg_joint.compare_groups(model, dataset, **test, **workers)
        contrasts = None if reference is None else comparison.contrasts(reference)
        job.finish(comparison, given(**test), contrasts=contrasts)


app.command()(saved.report)
app.command()(saved.predict_shift)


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
