import type { Layout } from '../../protocol/agents';

export interface Size {
  width: number;
  height: number;
}

/** The size of a pane that has a window to itself and no viewer. */
export const ROOMY: Size = { width: 120, height: 40 };
const SMALLEST: Size = { width: 80, height: 24 };

/** More panes than this would not fit a large screen, so they go to a further window. */
export const CAPACITY: Record<Layout, number> = { mosaic: 4, vertical: 3 };

export const TMUX_LAYOUT: Record<Layout, string> = { mosaic: 'tiled', vertical: 'even-horizontal' };

/** A window size at which tmux's layout leaves each of `count` panes at least 80x24. */
export function windowSize(layout: Layout, count: number): Size {
  const rows = layout === 'vertical' ? 1 : Math.ceil(Math.sqrt(count));
  const columns = Math.ceil(count / rows);
  // Borders lie between the cells, and the top cells lose a line to their titles.
  return {
    width: Math.max(ROOMY.width, columns * (SMALLEST.width + 1) - 1),
    height: Math.max(ROOMY.height, rows * (SMALLEST.height + 2) - 1),
  };
}
