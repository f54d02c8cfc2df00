package dev.sluice.delta.rows;

import dev.sluice.interop.ScalaConverters;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.files.TahoeBatchFileIndex;
import scala.collection.immutable.Seq;

/**
 * An index of some of a snapshot's files. Delta's own index plans a query each time that it lists
 * its files, even without a filter.
 */
public class FileListIndex extends TahoeBatchFileIndex {
  public FileListIndex(SparkSession spark, Snapshot snapshot, List<AddFile> files) {
    super(
        spark,
        "batch",
        ScalaConverters.toScalaSeq(files),
        snapshot.deltaLog(),
        snapshot.deltaLog().dataPath(),
        snapshot,
        false);
  }

  @Override
  public Seq<AddFile> matchingFiles(Seq<Expression> partitionFilters, Seq<Expression> dataFilters) {
    return partitionFilters.forall(Literal.TrueLiteral()::equals)
        ? addFiles()
        : super.matchingFiles(partitionFilters, dataFilters);
  }
}
