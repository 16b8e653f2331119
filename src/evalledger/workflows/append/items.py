"""Appending items."""

from evalledger.errors import InputError, listed
from evalledger.events.items import Item
from evalledger.readers import Field
from evalledger.state.snapshot import State
from evalledger.state.workspace import Workspace
from evalledger.workflows.append.intake import SHOWN, intake
from evalledger.workflows.append.request import DEFAULT_DATASET, Appended, Request

ITEM = Field("item", "id", ("question_id", "sample_id", "doc_id", "id"), required=True)
GROUP = Field("group", "id", ("video_id",))
ITEM_FIELDS = (ITEM, GROUP, Field("type", aliases=("task_type", "category")), Field("answer"))
STATED = ("group", "type", "answer")


def append_items(ledger: Workspace, request: Request) -> Appended:
    dataset = request.dataset or DEFAULT_DATASET
    with intake(ledger, request, "items", (*ITEM_FIELDS, Field("excluded", "reason"))) as rows:
        with ledger.write(rows.message(f"items of {dataset}"), dry_run=request.dry_run) as tx:
            writer = tx.writer(Item, dataset, policy=request.policy, origins=rows)
            for batch in rows:
                if any(name.startswith(SHOWN) for each in rows.inputs for name in each.columns):
                    _refuse_new_items(tx.state, dataset, batch["item"])
                writer.put(batch)
        return rows.report(tx, writer)


def _refuse_new_items(state: State, dataset: str, ids: list[str]) -> None:
    """A reviewer's sheet lists items that exist."""
    known = state.read(Item, dataset, columns=[], leads=ids)["item"]
    if unknown := sorted(set(ids).difference(known)):
        raise InputError(
            f"The sheet names items that '{dataset}' lacks: {listed(unknown)}. A spreadsheet can "
            "turn 007 into 7, so restore the ids as text; or name the right --dataset."
        )
