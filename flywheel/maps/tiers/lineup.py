"""Which maps and models a workspace and a config give the tiers."""

import logging
from pathlib import Path
from typing import Self

from anomaly_taxonomy.chat import Chat
from device_farm.episodes.records import Policy
from device_farm.errors import InputError
from flywheel.collecting.detection import detector_of
from flywheel.config import Config
from flywheel.learning.actors import Actors, WhenAsked
from flywheel.learning.checkpoints import starting_point
from flywheel.learning.models import identity, local_model
from flywheel.maps.files import list_maps
from flywheel.maps.records import AppMap
from flywheel.maps.tiers.course import Means
from flywheel.maps.tiers.models import Model
from flywheel.maps.tiers.policy import Tiers
from flywheel.workspace import Workspace
from training.dialects.known import load_dialect
from training.policies.served import ServedPolicy

log = logging.getLogger(__name__)

TIERS = "tiers"
"""As a `model`, it has the tiers act."""
_CLOUD_TOKENS = 2048


class Lineup:
    """No model is loaded or called until a request needs it."""

    def __init__(self, workspace: Workspace, config: Config, model: str | Path | None = None) -> None:
        config, self.maps = confined(config), _maps(workspace)
        if not (name := model or config.tiers.model or config.server or config.model.pretrained):
            runs = reversed(workspace.history.runs())
            name = next(
                (run for run in runs if workspace.history.best(run) and local_model(workspace, run)), None
            )
        named = name if isinstance(name, str | Path) else None
        if config.server and config.server.kind == "openai" and named:
            config = config.model_copy(update={"server": None})
        by_server = config.server is not None and config.server.kind == "openai"
        self._checkpoint, config = (None, config) if by_server else starting_point(workspace, config, named)
        self.config = config
        """Confined, and with the checkpoint's own settings."""
        self._runs, self._actors = (
            workspace.runs,
            Actors(config, dialect := load_dialect(config.model.dialect)),
        )
        models = []
        if self._checkpoint or config.server:
            chat = Chat(config.server) if config.server else None
            models.append(Model("local", WhenAsked(self._local), chat, dialect.sees))
        if config.tiers.use_cloud and config.tiers.cloud:
            cloud, speaks = Chat(config.tiers.cloud), load_dialect(config.tiers.cloud_dialect)
            served = WhenAsked(
                lambda: ServedPolicy(cloud, speaks, cloud.model, temperature=0, max_tokens=_CLOUD_TOKENS)
            )
            models.append(Model("cloud", served, cloud, speaks.sees))
        self.means = Means(models, config.tiers, detector_of(workspace))
        if any(model.sees for model in models):
            farm = config.farm.model_copy(update={"screenshots": True})
            self.config = config.model_copy(update={"farm": farm})

    def policy(self) -> Policy:
        return Tiers(self.maps, self.means)

    @property
    def mark(self) -> object:
        """It differs for other maps, models or settings."""
        maps, server = [app_map.model_dump(mode="json") for app_map in self.maps], self.config.server
        settings = self.config.tiers.model_dump(mode="json", exclude_defaults=True)
        return [TIERS, maps, identity(self._checkpoint), server and Chat(server).model, settings]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._actors.release()

    def _local(self) -> Policy:
        checkpoint = self._checkpoint
        name = str(checkpoint).removeprefix(f"{self._runs}/") if checkpoint else self._actors.served_name
        return self._actors.policy(checkpoint, name, 0)


def confined(config: Config) -> Config:
    """Without the endpoints on other machines, unless cloud is on."""
    ends = {role: getattr(config, role) for role in ("server", "judge", "teacher")}
    far = {role: end for role, end in ends.items() if end and not config.tiers.may_call(end)}
    for role, end in far.items():
        log.warning(
            "The %s at %s is left out, as cloud is off. If it is yours, add its host to tiers.own_hosts.",
            *(role, end.url),
        )
    return config.model_copy(update=dict.fromkeys(far))


def _maps(workspace: Workspace) -> list[AppMap]:
    """One for each app and platform."""
    found = {}
    for app_map in list_maps(workspace).values():
        if isinstance(app_map, InputError):
            log.warning("A map is left out: %s", app_map)
        else:
            found[app_map.package, app_map.platform] = app_map
    return list(found.values())
