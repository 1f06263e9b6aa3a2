"""The table and the partitions of the resolution scan."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphnmf.communities.modularity.model_selection import Partition
from graphnmf.fitting.partitions import renumber_by_size


class ResolutionScan(NamedTuple):
    levels: list[Partition]
    preferred: Partition

    def to_frame(self) -> pd.DataFrame:
        rows = map(attrgetter("resolution", "n_communities", "dl_gain", "modularity"), self.levels)
        table = pd.DataFrame(rows, columns=["resolution", "communities", "evidence", "modularity"])
        return table.assign(preferred=[level is self.preferred for level in self.levels])

    def get_labels(self, index: int) -> np.ndarray:
        return renumber_by_size(self.levels[index].labels)
