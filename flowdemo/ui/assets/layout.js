// Arranges panels so that their pictures are as large as the stage allows.

const GAP = 12;
const TITLE_HEIGHT = 24;
const STATS = { below: 20, beside: 132 }; // the height of one line, and the width of the column
const TABLE = { text: 420, header: 22, gap: 4 }; // as in player.css
const NARROW = 600;

function rowsOf(panels, columns) {
  const rows = [];
  for (const panel of panels) {
    const last = rows.at(-1);
    if (!last || panel.wide || last[0].wide || last.length === columns) rows.push([panel]);
    else last.push(panel);
  }
  return rows;
}

function arrangement(panels, columns, beside, width, height) {
  const rows = rowsOf(panels, columns);
  const fitting = rows.map((row) => {
    const free = width - GAP * (row.length - 1) - (beside ? STATS.beside * row.length : 0);
    return free / row.reduce((sum, panel) => sum + panel.aspect, 0);
  });
  const common = Math.min(...fitting.filter((_, i) => !rows[i][0].wide));
  const heights = fitting.map((own, i) => (rows[i][0].wide || (columns === 1 && height === Infinity) ? own : common));
  const statsColumns = Math.max(1, Math.min(3, Math.floor(Math.min(common, height - 80) / STATS.beside)));
  const textHeight = rows.reduce((sum, row) => {
    const stats = Math.max(...row.map((panel) => (beside ? 0 : Object.keys(panel.stats ?? {}).length)));
    const lines = Math.ceil(stats / statsColumns) + (row[0].labels?.length ?? 0);
    return sum + TITLE_HEIGHT + lines * STATS.below + GAP;
  }, -GAP);
  const shrink = Math.min(1, (height - textHeight) / heights.reduce((a, b) => a + b));
  return { rows, beside, statsColumns, size: common * shrink, heights: heights.map((h) => h * shrink) };
}

function bestArrangement(panels, width, height) {
  if (width < NARROW) {
    // On a phone the page scrolls, so only the width counts.
    const squares = panels.filter((panel) => panel.aspect <= 1).length;
    const columns = squares < 2 ? 1 : squares === 3 && panels[0].kind === "sheet" ? 3 : 2;
    return arrangement(panels, columns, false, width, Infinity);
  }
  const hasStats = panels.some((panel) => panel.stats);
  return panels
    .flatMap((_, i) => [false, hasStats].map((beside) => arrangement(panels, i + 1, beside, width, height)))
    .reduce((best, other) => (other.size > best.size ? other : best));
}

// One panel to a line, between its label and its figures. On a phone those go above it.
function tableArrangement(panels, width, height) {
  const { aspect } = panels[0];
  const fitting = Math.min((width - TABLE.text) / aspect, (height - TABLE.header) / panels.length - TABLE.gap);
  const size = width < NARROW ? width / aspect : fitting;
  return { rows: panels.map((panel) => [panel]), beside: false, statsColumns: 3, heights: panels.map(() => size) };
}
