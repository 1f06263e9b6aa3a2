"""Immutable descriptions of a network, which can be loaded or rendered as Python code."""

import hashlib
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import PurePath
from typing import Any

import graphnmf as gn
from dashboard.session.python_source import NETWORK, Code, format_call
from graphnmf.experiment.project import DataFile, Project
from graphnmf.formatting import quote_value
from graphnmf.generators import Generator
from graphnmf.io.options import NONE
from graphnmf.preprocessing.bibliometric_views import find_view
from graphnmf.samples import Sample, find_course_samples

UPLOAD = "upload"
PASTED_FILE_NAME = "pasted.txt"
DATA_DIRECTORY_VARIABLE = "GRAPHNMF_DATA"
GENERATORS_BY_KEY = {f"generated-{key}": cls for key, cls in gn.GENERATORS.items()}


@cache
def get_samples() -> dict[str, Sample]:
    directory = os.environ.get(DATA_DIRECTORY_VARIABLE)
    return gn.SAMPLES | (find_course_samples(directory) if directory else {})


@dataclass(frozen=True)
class Upload(DataFile):
    """An uploaded file. After a page reload, only `digest` is set until `data` is restored."""

    digest: str = ""

    def __post_init__(self) -> None:
        if not self.digest:
            object.__setattr__(self, "digest", hashlib.sha256(self.data).hexdigest())

    @classmethod
    def from_digest(cls, name: str, digest: str) -> "Upload":
        return cls(str(name), b"", str(digest))

    @property
    def is_missing(self) -> bool:
        return not self.data and self.digest != hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class NetworkSource:
    """A sample, a generator or uploaded files.

    `key` is a sample key, a generator key or `UPLOAD`. `options` are the generator's parameters,
    and `project` is the name of the project file that contained `files`, if any.
    """

    key: str
    options: dict[str, Any] = field(default_factory=dict)
    files: tuple[Upload, ...] = ()
    nodes: Upload | None = None
    project: str = ""

    @classmethod
    def from_project(cls, project: Project, name: str) -> "NetworkSource":
        """Return the source of `project`: a sample if the data equals one of this server's."""
        if generator := project.generator:
            key = next(
                key for key in GENERATORS_BY_KEY if GENERATORS_BY_KEY[key] is type(generator)
            )
            return resolve_sample_source(key, generator.get_changed_params())
        for key, sample in get_samples().items():
            if sample.path.stat().st_size == len(project.files[0].data):
                candidate = Project.of(project.settings, sample.path, sample.nodes_path)
                if (candidate.files, candidate.nodes) == (project.files, project.nodes):
                    return cls(key)
        files = tuple(Upload(file.name, file.data) for file in project.files)
        nodes = Upload(project.nodes.name, project.nodes.data) if project.nodes else None
        return cls(UPLOAD, {}, files, nodes, name)

    @property
    def uploads(self) -> tuple[Upload, ...]:
        return (*self.files, self.nodes) if self.nodes else self.files

    @property
    def missing_uploads(self) -> list[Upload]:
        return [file for file in self.uploads if file.is_missing]

    @property
    def cache_key(self) -> Hashable:
        return self.key, repr(self.options), *((file.name, file.digest) for file in self.uploads)

    @property
    def identity(self) -> Hashable:
        """The key of a user's work on this source, whatever its options and file names."""
        return self.key, *(file.digest for file in self.files)

    @property
    def is_from_file(self) -> bool:
        return not self.generator and self.key not in gn.SAMPLES

    @property
    def descriptor(self) -> dict[str, Any]:
        """The source in the format of `Settings.source`."""
        if self.key == UPLOAD:
            return {"files": [file.name for file in self.files]}
        return {"sample": self.key} | ({"options": self.options} if self.options else {})

    @property
    def stem(self) -> str:
        """The base name for exported files."""
        return PurePath(self.project or (self.files[0].name if self.files else self.key)).stem

    @property
    def generator(self) -> Generator | None:
        generator_class = GENERATORS_BY_KEY.get(self.key)
        return generator_class().set_params(**self.options) if generator_class else None

    @property
    def sample(self) -> Sample | None:
        return get_samples().get(self.key)

    @property
    def title(self) -> str:
        if self.generator:
            return f"Generator: {self.generator.title}"
        return self.sample.title if self.sample else ", ".join(file.name for file in self.files)

    def build_reader(self, read_options: Mapping[str, Any]) -> Callable[[], gn.Network]:
        """Return a self-contained function that reads the network, for a worker process."""
        if self.generator:
            return self.generator.generate
        if sample := self.sample:
            return partial(gn.read_network, sample.path, sample.nodes_path, **read_options)
        project = Project(gn.Settings("communities"), self.files, self.nodes)
        return partial(project.read, read_options)

    def to_python(self, read_options: Mapping[str, Any]) -> str:
        if self.generator:
            return (
                format_call(f"gn.{type(self.generator).__name__}", **self.options) + ".generate()"
            )
        if self.key in gn.SAMPLES and not read_options:
            return format_call("gn.load_sample", self.key)
        if self.project:
            return format_call("gn.Project.open", self.project) + format_call(
                ".read", dict(read_options)
            )
        # Pasted text has no file, so the script embeds it.
        names = [file.data if file.name == PASTED_FILE_NAME else file.name for file in self.files]
        nodes_name = self.nodes.name if self.nodes else None
        if self.key in gn.SAMPLES:
            paths = (Code(f"gn.SAMPLES[{self.key!r}].{name}") for name in ("path", "nodes_path"))
            return format_call("gn.read_network", *paths, **read_options)
        if sample := self.sample:
            # Course files are shown by relative path, which does not disclose server directories.
            root = os.path.realpath(os.environ[DATA_DIRECTORY_VARIABLE])
            names = [os.path.relpath(sample.path, root)]
            nodes_name = os.path.relpath(sample.nodes_path, root) if sample.nodes_path else None
        options = ({"nodes": nodes_name} if nodes_name else {}) | dict(read_options)
        return format_call("gn.read_network", names if len(names) > 1 else names[0], **options)


@dataclass(frozen=True)
class NetworkSpec:
    """A network source with the settings that determine a result."""

    source: NetworkSource
    settings: gn.Settings = field(default_factory=lambda: gn.Settings("communities"))

    def with_settings(self, **fields: Any) -> "NetworkSpec":
        return replace(self, settings=replace(self.settings, **fields))

    def with_read_options(
        self, source: NetworkSource | None = None, /, **options: Any
    ) -> "NetworkSpec":
        """Return a copy with other read options, and no projection that depends on node types."""
        reading = {k: v for k, v in {**self.settings.reading, **options}.items() if v is not None}
        source = replace(source, project="") if source else self.source
        spec = replace(self, source=source).with_settings(reading=reading)
        path = self.settings.projection
        # Bibliometric views are valid for every bibliography, whatever its read options.
        if path in (None, NONE) or find_view(path):
            return spec
        return replace(spec, settings=spec.settings.drop_projection())

    def has_same_input(self, other: "NetworkSpec") -> bool:
        return (self.source, self.settings.reading) == (other.source, other.settings.reading)

    def build_project_writer(self, other_settings: Sequence[gn.Settings]) -> Callable[[], bytes]:
        """Return a function that serializes the project, for a worker process."""
        settings, source, sample = self.settings, self.source, self.source.sample
        if sample is None:
            project = Project(
                settings, source.files, source.nodes, source.generator, other_settings
            )
            return project.to_bytes
        build_project = partial(Project.of, settings, sample.path, sample.nodes_path)
        return lambda: replace(build_project(), other_settings=other_settings).to_bytes()

    def to_python(self) -> list[str]:
        calls = [
            format_call(f"gn.{name}", NETWORK, *args, **kwargs)
            for name, args, kwargs in self.settings.list_pipeline_calls()
        ]
        reading = self.source.to_python(self.settings.reading)
        return [f"network = {code}" for code in (reading, *calls)]


@dataclass(frozen=True)
class PinnedRun:
    """A pinned run, with its formatted headline `metrics` by label.

    `spec` includes the model's settings, so that `model` can be fitted again after a reload.
    """

    spec: NetworkSpec
    metrics: dict[str, str]
    model: Any = None


def resolve_sample_source(key: Any, options: Any) -> NetworkSource:
    """Validate and return the sample or generator that a URL or a file specifies."""
    if not isinstance(key, str) or (key not in get_samples() and key not in GENERATORS_BY_KEY):
        raise gn.InputError(f"This server has no sample {quote_value(key)}.")
    if key not in GENERATORS_BY_KEY:
        return NetworkSource(key)
    if not isinstance(options, Mapping):
        raise gn.InputError("A generator's options must be a mapping of names to values.")
    generator = GENERATORS_BY_KEY[key]().set_params(**options)
    generator.check_params()
    # URLs and files are untrusted input, so they have the same limits as the sliders.
    for name, value in options.items():
        declared = generator.parameters()[name]
        if name != "random_state" and value > max(declared.choices):
            raise gn.InputError(f"Here “{declared.title}” is at most {max(declared.choices):,}.")
    return NetworkSource(key, dict(options))
