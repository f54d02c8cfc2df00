package dev.sluice.bench;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Renders each workload's speedups as an SVG bar chart. */
final class SpeedupChart {
  private static final int WIDTH = 760;
  private static final int LEFT_MARGIN = 170;
  private static final int MAX_BAR_LENGTH = 530;
  private static final int TOP_MARGIN = 56;
  private static final int ROW_HEIGHT = 30;
  private static final int BAR_HEIGHT = 11;

  /** A longer bar is cut, because it would leave the others too short to compare. */
  private static final double MAX_DRAWN_SPEEDUP = 15;

  private static final String STOCK_SPARK_COLOR = "#1f6fb2";
  private static final String TRINO_COLOR = "#d9822b";

  private final StringBuilder svg = new StringBuilder();
  private final double pixelsPerUnit;

  private SpeedupChart(List<BenchmarkResult> results) {
    pixelsPerUnit =
        MAX_BAR_LENGTH
            / results.stream()
                .flatMap(result ->
                    Stream.of(result.getSpeedupOverStockSpark(), result.getSpeedupOverTrino()))
                .flatMap(Optional::stream)
                .map(speedup -> Math.min(speedup, MAX_DRAWN_SPEEDUP))
                .reduce(1.0, Math::max);
  }

  static String render(List<BenchmarkResult> results) {
    return new SpeedupChart(results).drawChart(results);
  }

  private String drawChart(List<BenchmarkResult> results) {
    int bottom = TOP_MARGIN + ROW_HEIGHT * results.size();
    svg.append(
        """
        <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
        <rect width="100%%" height="100%%" fill="white"/>
        """
            .formatted(WIDTH, bottom + 20));
    drawText(LEFT_MARGIN, 20, "font-weight=\"bold\" font-size=\"14\"", "Speedup of Sluice");
    drawBar(LEFT_MARGIN, 32, BAR_HEIGHT, STOCK_SPARK_COLOR, "over tuned stock Spark");
    drawBar(LEFT_MARGIN + 200, 32, BAR_HEIGHT, TRINO_COLOR, "over Trino");
    for (int i = 0; i < results.size(); i++) {
      BenchmarkResult result = results.get(i);
      int top = TOP_MARGIN + ROW_HEIGHT * i;
      drawText(LEFT_MARGIN - 8, top + BAR_HEIGHT + 4, "text-anchor=\"end\"", result.getName());
      result
          .getSpeedupOverStockSpark()
          .ifPresent(speedup -> drawSpeedup(top, speedup, STOCK_SPARK_COLOR));
      result
          .getSpeedupOverTrino()
          .ifPresent(speedup -> drawSpeedup(top + BAR_HEIGHT + 1, speedup, TRINO_COLOR));
    }
    svg.append(
        "<path d=\"M%.1f %dV%d\" stroke=\"black\" stroke-dasharray=\"2 3\"/>\n"
            .formatted(LEFT_MARGIN + pixelsPerUnit, TOP_MARGIN - 4, bottom));
    drawText(LEFT_MARGIN + pixelsPerUnit, bottom + 12, "text-anchor=\"middle\"", "1x");
    return svg.append("</svg>\n").toString();
  }

  private void drawSpeedup(int top, double speedup, String color) {
    drawBar(
        LEFT_MARGIN,
        top,
        Math.min(speedup, MAX_DRAWN_SPEEDUP) * pixelsPerUnit,
        color,
        "%.1fx".formatted(speedup));
  }

  private void drawBar(int left, int top, double length, String color, String label) {
    svg.append(
        "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n"
            .formatted(left, top, length, BAR_HEIGHT, color));
    drawText(left + length + 4, top + BAR_HEIGHT - 1, "font-size=\"11\"", label);
  }

  private void drawText(double x, int y, String style, String text) {
    svg.append("<text x=\"%.1f\" y=\"%d\" %s>%s</text>\n".formatted(x, y, style, text));
  }
}
