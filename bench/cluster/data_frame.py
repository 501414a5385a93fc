"""The benchmark's peer on Spark: `uniq|top IN OUT` with DataFrames. No record passes through Python."""

import sys

from pyspark.sql import SparkSession, functions

command, source, output = sys.argv[1:]
lines = SparkSession.builder.getOrCreate().read.text(source)
if command == "uniq":
    lines.distinct().write.text(output)
else:
    best = lines.groupBy("value").count().orderBy(functions.desc("count"), "value").limit(10)
    best.select(functions.concat_ws("\t", "count", "value")).write.text(output)
