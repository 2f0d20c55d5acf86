import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { oneLine, plural } from '../../../protocol/text';
import { Icon } from '../shared/controls';
import { drawingFor } from './layout';
import type { Stage } from './stages';

const TITLE_WIDTH = 120;

interface GraphProps {
  stages: Stage[];
  selected: string;
  onSelect: (key: string) => void;
}

export function Graph({ stages, selected, onSelect }: GraphProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(window.innerWidth);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  const shape = JSON.stringify(stages.map(({ key, after }) => [key, after]));
  const drawing = useMemo(() => drawingFor(stages, width), [shape, width]);
  const finished = new Set(stages.filter(({ progress }) => progress === 'finished').map(({ key }) => key));

  return (
    <div class="graph-frame" ref={frame}>
      <div class="graph" style={{ width: `${drawing.width}px`, height: `${drawing.height}px` }}>
        <svg width={drawing.width} height={drawing.height} aria-hidden="true">
          {drawing.edges.map(({ from, path }) => (
            <path d={path} class={finished.has(from) ? 'edge finished' : 'edge'} />
          ))}
        </svg>
        {stages.map(({ key, name, title, look, progress, concerns = 0 }) => {
          const { x = 0, y = 0 } = drawing.corners.get(key) ?? {};
          const line = oneLine(title, TITLE_WIDTH);
          const doubt = concerns > 0 ? plural(concerns, 'concern') : '';
          return (
            <button
              type="button"
              key={key}
              class={`stage ${progress}${doubt && ' doubted'}`}
              style={{
                left: `${x}px`,
                top: `${y}px`,
                width: `${drawing.box.width}px`,
                height: `${drawing.box.height}px`,
              }}
              title={line}
              aria-label={`${name}${line && `: ${line}`}, ${look.words}${doubt && `, ${doubt}`}`}
              aria-pressed={key === selected}
              onClick={() => onSelect(key)}
            >
              <Icon {...look} />
              <span class="stage-name clipped">{name}</span> <strong>{line}</strong>{' '}
              <span class="stage-state muted clipped">{look.words}</span>{' '}
              {doubt && <span class="stage-concerns">{doubt}</span>}
            </button>
          );
        })}
      </div>
    </div>
  );
}
