"""Alluvial diagrams of partitions and bump charts of rankings, for the browser and print."""
