"""The `tiers` section of the config."""

from urllib.parse import urlsplit

from pydantic import Field, PositiveInt

from anomaly_taxonomy.endpoint import LOOPBACK, Endpoint
from device_farm.yaml_files import Many, Schema
from training.dialects.settings import DialectSettings


class CloudDialect(DialectSettings):
    name: str = "qwen3-vl"
    """One from `flywheel dialects list`."""


class TierSettings(Schema):
    model: str | None = Field(None, min_length=1)
    """The local model: a checkpoint or a run. Else the config's, or the newest run's best."""
    cloud: Endpoint | None = None
    """The model of last resort. It is shown the request and the screens."""
    use_cloud: bool = False
    """While this is off, `flywheel do` and `--model tiers` call no endpoint on another machine."""
    cloud_dialect: CloudDialect = CloudDialect()
    own_hosts: Many[str] = ()
    """Hosts that count as this machine, such as your GPU server."""
    steps: PositiveInt = 60
    """For one request of `flywheel do`."""
    local_steps: PositiveInt = 15
    """For one part of a request, before the cloud takes over."""
    check: bool = True
    """Have a chat model look once at a result that the map could not verify."""

    def may_call(self, endpoint: Endpoint) -> bool:
        own = (*LOOPBACK, *(host.lower() for host in self.own_hosts))
        return self.use_cloud or urlsplit(endpoint.url).hostname in own
