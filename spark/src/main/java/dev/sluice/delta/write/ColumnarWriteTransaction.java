package dev.sluice.delta.write;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.shim.CaseClassCopier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.delta.ColumnWithDefaultExprUtils;
import org.apache.spark.sql.delta.DeltaConfigs;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaOptions;
import org.apache.spark.sql.delta.IcebergCompat;
import org.apache.spark.sql.delta.MaterializePartitionColumnsTableFeature$;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.constraints.Constraint;
import org.apache.spark.sql.delta.constraints.Constraints;
import org.apache.spark.sql.delta.constraints.DeltaInvariantCheckerExec$;
import org.apache.spark.sql.delta.files.DelayedCommitProtocol;
import org.apache.spark.sql.delta.files.DeltaFileFormatWriter;
import org.apache.spark.sql.delta.files.TransactionalWrite$;
import org.apache.spark.sql.delta.hooks.AutoCompact$;
import org.apache.spark.sql.delta.perf.DeltaOptimizedWriterExec;
import org.apache.spark.sql.delta.schema.InnerInvariantViolationException;
import org.apache.spark.sql.delta.schema.InvariantViolationException;
import org.apache.spark.sql.delta.sources.DeltaSQLConf;
import org.apache.spark.sql.delta.stats.DeltaJobStatisticsTracker;
import org.apache.spark.sql.delta.util.TableParquetVersionOption;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.BasicWriteJobStatsTracker;
import org.apache.spark.sql.execution.datasources.FileFormatWriter;
import org.apache.spark.sql.execution.datasources.WriteJobStatsTracker;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import scala.Option;
import scala.Tuple2;
import scala.collection.immutable.Seq;

/**
 * A transaction that writes its data files with {@link ColumnarOutputWriter}. Delta has no hook for
 * the file format, so {@link #writeFiles} repeats the steps of Delta's method, for the tables and
 * settings that the writer supports. Delta's code still checks the rows, assigns them to files and
 * creates the actions.
 */
public class ColumnarWriteTransaction extends OptimisticTransaction {
  public ColumnarWriteTransaction(
      DeltaLog deltaLog, Option<CatalogTable> catalogTable, Snapshot snapshot) {
    super(deltaLog, catalogTable, snapshot);
  }

  /** Returns a replacement for {@code transaction}, which Delta has just created. */
  public static OptimisticTransaction replaceTransaction(OptimisticTransaction transaction) {
    return DeltaSupport.isSupportedVersion()
            && transaction.getClass() == OptimisticTransaction.class
        ? new ColumnarWriteTransaction(
            transaction.deltaLog(), transaction.catalogTable(), transaction.snapshot())
        : transaction;
  }

  @Override
  public Seq<FileAction> writeFiles(
      Dataset<?> input,
      Option<DeltaOptions> writeOptions,
      boolean isOptimize,
      Seq<Constraint> additionalConstraints) {
    SparkSession session = input.sparkSession();
    SQLConf conf = session.sessionState().conf();
    if (SluiceConf.COLUMNAR_WRITE_ENABLED.get(conf) && supportsTable(input.schema())) {
      Map<String, String> hadoopOptions =
          new HashMap<>(ScalaConverters.toJavaMap(metadata().configuration()));
      hadoopOptions.putAll(ScalaConverters.toJavaMap(deltaLog().options()));
      Configuration hadoopConf =
          session
              .sessionState()
              .newHadoopConfWithOptions(ScalaConverters.toScalaMap(hadoopOptions));
      Map<String, String> fileOptions = createFileOptions(session, writeOptions);
      if (ParquetSettings.areSupported(conf, hadoopConf, fileOptions)) {
        hasWritten_$eq(true);
        return new WriteJob(session, input, writeOptions, isOptimize, additionalConstraints)
            .writeFiles(hadoopConf, fileOptions);
      }
    }
    return super.writeFiles(input, writeOptions, isOptimize, additionalConstraints);
  }

  private boolean supportsTable(StructType inputSchema) {
    return !inputSchema.isEmpty()
        && Stream.concat(Stream.of(inputSchema.fields()), Stream.of(metadata().schema().fields()))
            .allMatch(field -> ColumnarOutputWriter.supportsType(field.dataType()))
        && !ColumnWithDefaultExprUtils.hasIdentityColumn(metadata().schema())
        && !IcebergCompat.isAnyEnabled(metadata());
  }

  /** Returns the options that Delta passes to the file format. */
  private Map<String, String> createFileOptions(
      SparkSession session, Option<DeltaOptions> writeOptions) {
    Map<String, String> options = new HashMap<>();
    if (writeOptions.isDefined()) {
      List<String> forwardedKeys =
          List.of(
              DeltaOptions.MAX_RECORDS_PER_FILE(),
              DeltaOptions.COMPRESSION(),
              DeltaOptions.PARQUET_VERSION(),
              DeltaOptions.PARQUET_OUTPUT_TIMESTAMP_TYPE());
      options.putAll(ScalaConverters.toJavaMap(writeOptions.get().options()));
      options.keySet().removeIf(key -> forwardedKeys.stream().noneMatch(key::equalsIgnoreCase));
    }
    boolean writesPartitionColumns =
        protocol().isFeatureSupported(MaterializePartitionColumnsTableFeature$.MODULE$)
            || !DeltaConfigs.WRITE_PARTITION_COLUMNS_TO_PARQUET()
                .fromMetaData(metadata())
                .contains(false);
    options.put(DeltaOptions.WRITE_PARTITION_COLUMNS(), String.valueOf(writesPartitionColumns));
    options.putAll(
        ScalaConverters.toJavaMap(
            TableParquetVersionOption.getWriterOptions(
                session, ScalaConverters.toScalaMap(options), metadata().configuration())));
    return options;
  }

  /** One call of {@code writeFiles}. The constructor analyzes the input. */
  private final class WriteJob {
    private final SparkSession session;
    private final boolean isOptimize;
    private final boolean isOptimizedWrite;
    private final QueryExecution execution;
    private final Seq<Attribute> output;
    private final Seq<Attribute> partitionColumns;
    private final Seq<Constraint> constraints;
    private final DelayedCommitProtocol committer;
    private final Optional<DeltaJobStatisticsTracker> deltaTracker;

    WriteJob(
        SparkSession session,
        Dataset<?> input,
        Option<DeltaOptions> writeOptions,
        boolean isOptimize,
        Seq<Constraint> additionalConstraints) {
      this.session = session;
      this.isOptimize = isOptimize;
      Tuple2<Dataset<Row>, StructType> dataAndPartitionSchema = performCDCPartition(input);
      Dataset<Row> data = dataAndPartitionSchema._1();
      StructType partitionSchema = dataAndPartitionSchema._2();
      var normalized = normalizeData(deltaLog(), writeOptions, data);
      this.execution = normalized._1();
      this.output = normalized._2();
      this.partitionColumns = getPartitioningColumns(partitionSchema, output);
      this.committer = getCommitter(deltaLog().dataPath());
      this.deltaTracker =
          ScalaConverters.toOptional(
              getOptionalStatsTrackerAndStatsCollection(
                      output, deltaLog().dataPath(), partitionSchema, data)
                  ._1());
      this.constraints =
          ScalaConverters.toScalaSeq(
              Stream.of(
                      Constraints.getAll(metadata(), session),
                      normalized._3(),
                      additionalConstraints)
                  .flatMap(group -> ScalaConverters.<Constraint>toJavaList(group).stream())
                  .toList());
      Constraints.validateCheckConstraints(session, constraints, deltaLog(), metadata().schema());
      this.isOptimizedWrite =
          !isOptimize
              && ScalaConverters.toOptional(writeOptions)
                  .flatMap(options -> ScalaConverters.toOptional(options.optimizeWrite()))
                  .map(Boolean.class::cast)
                  .orElseGet(() ->
                      TransactionalWrite$.MODULE$.shouldOptimizeWrite(
                          metadata(), session.sessionState().conf()));
    }

    Seq<FileAction> writeFiles(Configuration hadoopConf, Map<String, String> fileOptions) {
      SQLExecution.withNewExecutionId(
          execution,
          Option.apply("deltaTransactionalWrite"),
          () -> runJob(hadoopConf, fileOptions));
      List<FileAction> actions = new ArrayList<>();
      for (AddFile file : ScalaConverters.toJavaList(committer.addedStatuses())) {
        AddFile fileWithStats =
            deltaTracker.map(tracker -> addStatistics(file, tracker)).orElse(file);
        if (!fileWithStats.numLogicalRecords().contains(0L)) {
          actions.add(fileWithStats);
        }
      }
      if (!actions.isEmpty() && !isOptimize) {
        registerPostCommitHook(AutoCompact$.MODULE$);
      }
      actions.addAll(ScalaConverters.toJavaList(committer.changeFiles()));
      return ScalaConverters.toScalaSeq(actions);
    }

    private static AddFile addStatistics(AddFile file, DeltaJobStatisticsTracker tracker) {
      return CaseClassCopier.with(
          file, "stats", tracker.recordedStats().apply(file.toPath().getName()));
    }

    private Object runJob(Configuration hadoopConf, Map<String, String> fileOptions) {
      SparkPlan checkedPlan =
          DeltaInvariantCheckerExec$.MODULE$.apply(
              session,
              convertEmptyToNullIfNeeded(execution.executedPlan(), partitionColumns, constraints),
              constraints);
      SparkPlan plan =
          isOptimizedWrite
              ? new DeltaOptimizedWriterExec(checkedPlan, metadata().partitionColumns(), deltaLog())
              : checkedPlan;
      ColumnarWriterFactory writerFactory = new ColumnarWriterFactory(session.sparkContext());
      Seq<WriteJobStatsTracker> trackers = createTrackers(writerFactory);
      try {
        return DeltaFileFormatWriter.write(
            session,
            plan,
            writerFactory.wrapFormat(deltaLog().fileFormat(protocol(), metadata())),
            committer,
            new FileFormatWriter.OutputSpec(
                deltaLog().dataPath().toString(), ScalaConverters.toScalaMap(Map.of()), output),
            hadoopConf,
            partitionColumns,
            Option.empty(),
            trackers,
            ScalaConverters.toScalaMap(fileOptions),
            0);
      } catch (Exception e) {
        Option<InvariantViolationException> violation = InnerInvariantViolationException.unapply(e);
        throw SneakyThrows.rethrow(violation.isDefined() ? violation.get() : e);
      }
    }

    private Seq<WriteJobStatsTracker> createTrackers(ColumnarWriterFactory writerFactory) {
      List<WriteJobStatsTracker> trackers = new ArrayList<>();
      deltaTracker.ifPresent(
          tracker -> trackers.add(new WriterStatisticsTracker(tracker, writerFactory)));
      if ((boolean)
          session.sessionState().conf().getConf(DeltaSQLConf.DELTA_HISTORY_METRICS_ENABLED())) {
        BasicWriteJobStatsTracker metricsTracker =
            new BasicWriteJobStatsTracker(
                new SerializableConfiguration(deltaLog().newDeltaHadoopConf()),
                BasicWriteJobStatsTracker.metrics());
        registerSQLMetrics(session, metricsTracker.driverSideMetrics());
        trackers.add(metricsTracker);
      }
      return ScalaConverters.toScalaSeq(trackers);
    }
  }
}
