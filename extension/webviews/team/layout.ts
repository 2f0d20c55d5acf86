import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { Stage } from './stages';

export const BOX = { width: 164, height: 66 };
const NARROW_BOX = { ...BOX, width: 140 };

interface Drawing {
  width: number;
  height: number;
  box: typeof BOX;
  /** Top left corners, by key. */
  corners: Map<string, Point>;
  edges: { from: string; to: string; path: string }[];
}

/** The first way that fits, left to right before downward; else the one that needs the least width. */
export function drawingFor(stages: Pick<Stage, 'key' | 'after'>[], width: number): Drawing {
  const ways = [true, false].flatMap((isAcross) =>
    [BOX, NARROW_BOX].map((box) => () => draw(stages, isAcross, box)),
  );
  const tooWide: Drawing[] = [];
  for (const way of ways) {
    const drawing = way();
    if (drawing.width <= width) return drawing;
    tooWide.push(drawing);
  }
  return tooWide.reduce((best, other) => (other.width < best.width ? other : best));
}

function draw(stages: Pick<Stage, 'key' | 'after'>[], isAcross: boolean, box: typeof BOX): Drawing {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({
    rankdir: isAcross ? 'LR' : 'TB',
    nodesep: 12,
    ranksep: 26,
    edgesep: 10,
    marginx: 2,
    marginy: 2,
  });
  // Where it has the choice, dagre puts what was added last first.
  for (const { key } of stages.toReversed()) graph.setNode(key, { ...box });
  for (const { key, after } of stages.toReversed())
    for (const earlier of after) if (graph.hasNode(earlier)) graph.setEdge(earlier, key, {});
  layout(graph);

  const centre = (key: string): Point => ({ x: graph.node(key).x ?? 0, y: graph.node(key).y ?? 0 });
  const side = ({ x, y }: Point, sign: 1 | -1): Point =>
    isAcross ? { x: x + (sign * box.width) / 2, y } : { x, y: y + (sign * box.height) / 2 };
  const edges = graph.edges().map((edge) => {
    // Every other point of dagre's is in a column of boxes that the edge passes through.
    const passed = (graph.edge(edge).points ?? []).slice(1, -1).filter((_point, index) => index % 2 === 1);
    const points = [
      side(centre(edge.v), 1),
      ...passed.flatMap((point) => [side(point, -1), side(point, 1)]),
      side(centre(edge.w), -1),
    ];
    return { from: edge.v, to: edge.w, path: curveThrough(points, isAcross) };
  });
  const corners = new Map(
    stages.map(({ key }) => [key, { x: centre(key).x - box.width / 2, y: centre(key).y - box.height / 2 }]),
  );
  return { width: graph.graph().width ?? 0, height: graph.graph().height ?? 0, box, corners, edges };
}

function curveThrough(points: Point[], isAcross: boolean): string {
  return points
    .map(({ x, y }, index) => {
      const last = points[index - 1];
      if (!last) return `M${x} ${y}`;
      const [midX, midY] = [(last.x + x) / 2, (last.y + y) / 2];
      return isAcross
        ? `C${midX} ${last.y} ${midX} ${y} ${x} ${y}`
        : `C${last.x} ${midY} ${x} ${midY} ${x} ${y}`;
    })
    .join('');
}
