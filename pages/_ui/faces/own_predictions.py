"""Export of the comparison's splits, and upload of a user's predictions for them."""

import streamlit as st

from pages._ui.common.downloads import render_download_button
from pages._ui.common.i18n import escape_markdown, t
from pages._ui.common.uploader import render_uploader
from pages._ui.faces.session import FaceSession
from prlib.evaluation.plan_builders import COMPARISON
from prlib.evaluation.split_export import encode_matlab_splits

_UPLOADER_KEY = "faces.predictions.upload"
_POPOVER_WIDTH_PIXELS = 580
_MATLAB_EXAMPLE = """load splits.mat
predictions = [];
for s = 1:numel(train_idx)
    X = double(fea(train_idx{{s}}, :));  y = gnd(train_idx{{s}});
    T = double({test_images});
    predicted = my_method(X, y, T);
    predictions = [predictions; predicted(:)];
end
writematrix(predictions, 'my_method.csv')"""


def render_own_predictions(session: FaceSession) -> None:
    """Render the popover with the download, an example and the uploader."""
    results = session.results
    plan = None if results.get_error(COMPARISON) else results.get_evaluation().plan
    popover = st.popover(
        t("faces.predictions.title"),
        help=t("faces.predictions.help"),
        type="tertiary",
        key="faces.own_predictions",
    )
    with popover, st.container(width=_POPOVER_WIDTH_PIXELS):
        st.caption(t("faces.predictions.introduction"))
        if plan:
            render_download_button(
                t("faces.predictions.splits.label"),
                lambda _job: encode_matlab_splits(plan),
                key="faces.splits",
                file_name="splits.mat",
                mime_type="application/x-matlab-data",
                help=t("faces.predictions.splits.help"),
            )
        render_uploader(
            _UPLOADER_KEY,
            session.load_predictions,
            extensions=["csv", "txt", "tsv", "xlsx", "xls", "mat", "npy"],
        )
        is_corrupted = session.experiment.corruption_percent > 0
        test_images = "test_fea{s}" if is_corrupted else "fea(test_idx{s}, :)"
        st.code(_MATLAB_EXAMPLE.format(test_images=test_images), language=None)
    for index, predictions in enumerate(session.experiment.predictions):
        st.button(
            t("faces.predictions.remove.label", name=escape_markdown(predictions.name)),
            key=f"faces.predictions.remove.{index}",
            help=t("faces.predictions.remove.help"),
            on_click=session.remove_predictions,
            args=(predictions.name,),
            icon=":material/close:",
            type="tertiary",
        )
