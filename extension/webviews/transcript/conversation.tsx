import type { VNode } from 'preact';
import { useCallback, useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { AgentView } from '../../../protocol/agents';
import { isInTurn, lookOf } from '../../wording/agent';
import type { TranscriptView } from '../contracts';
import { Banner, Button, Empty, Icon } from '../shared/controls';
import { Hindrance } from '../shared/mount';
import { rowsOf, spanOf, type Goal } from './excerpt';
import type { Match } from './find-bar';
import { highlight } from './highlight';
import { EntryRow, WaitingMail } from './rows';
import { RewoundEnd } from './turn';
import { marksOf } from './turns';
import { useExcerpt } from './use-excerpt';
import { useTurns } from './use-turns';

/** More entries are fetched when an edge of those in the page comes this close. */
const MARGIN_PX = 400;
const AT_END_PX = 8;
const END: Goal = { kind: 'end' };
const EARLIER: Goal = { kind: 'earlier' };
const LATER: Goal = { kind: 'later' };

interface ConversationProps {
  view: TranscriptView;
  agent: AgentView;
  match: Match | null;
}

/** Follows the end, unless the user has scrolled up or unfolded something. */
export function Conversation({ view, agent, match }: ConversationProps): VNode {
  const total = view.total ?? 0;
  const [entries, seek] = useExcerpt(total);
  const [isFollowing, setFollowing] = useState(true);
  const scroller = useRef<HTMLDivElement>(null);
  /** The row at the top of the view and its distance from there, to hold it in place when rows come and go. */
  const anchor = useRef<{ row: HTMLElement; offset: number } | null>(null);
  const lastTop = useRef(0);
  /** An entry to bring into view once it is in the page. */
  const destination = useRef<number | null>(null);
  const hindrance = useContext(Hindrance);
  const rows = useMemo(() => rowsOf(entries), [entries]);
  const holdsEnd = spanOf(entries).to >= total;
  const turns = useTurns(agent, view.turnsEdition);
  const isOver = holdsEnd && !isInTurn(agent);
  const { starts, ends } = useMemo(() => marksOf(rows, turns, isOver), [rows, turns, isOver]);
  const undo = isOver && entries.at(-1)?.isRewound ? turns.at(-1) : undefined;
  const stopFollowing = useCallback(() => setFollowing(false), []);

  function goTo(number: number): void {
    destination.current = number;
    setFollowing(false);
    seek({ kind: 'around', number });
  }

  function follow(): void {
    destination.current = null;
    setFollowing(true);
  }

  function noteScroll(): void {
    const box = scroller.current;
    if (!box || destination.current !== null) return;
    const { scrollTop, scrollHeight, clientHeight } = box;
    const below = scrollHeight - scrollTop - clientHeight;
    const isAtEnd = below <= AT_END_PX;
    if (!isAtEnd && scrollTop < lastTop.current) setFollowing(false);
    else if (isAtEnd && holdsEnd && scrollTop > lastTop.current) setFollowing(true);
    lastTop.current = scrollTop;
    // The first row may be a result that will join its call.
    const row = [...box.querySelectorAll<HTMLElement>('.row')]
      .slice(1)
      .find(({ offsetTop }) => offsetTop >= scrollTop);
    anchor.current = row ? { row, offset: row.offsetTop - scrollTop } : null;
    if (scrollTop < MARGIN_PX && spanOf(entries).from > 1) seek(EARLIER);
    else if (!isFollowing && below < MARGIN_PX && !holdsEnd) seek(LATER);
  }

  function place(): void {
    const box = scroller.current;
    if (!box) return;
    const current = highlight('current-match', box.querySelector('.row.current'), match?.text);
    highlight('match', box, match?.text);
    const wanted = destination.current;
    if (isFollowing) {
      // With a destination, this is the last drawing before the following stops.
      if (wanted !== null) return;
      box.scrollTop = box.scrollHeight;
    } else if (wanted !== null) {
      const row = box.querySelector(`[data-entries~="${wanted}"]`);
      if (!row) return;
      row.scrollIntoView({ block: 'center' });
      if (current)
        box.scrollTop +=
          current.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
      destination.current = null;
    } else if (anchor.current?.row.isConnected) {
      // The user may have scrolled on since the last scroll event.
      box.scrollTop += anchor.current.row.offsetTop - anchor.current.offset - lastTop.current;
    }
    lastTop.current = box.scrollTop;
    noteScroll();
  }

  useLayoutEffect(() => {
    if (match) goTo(match.number);
  }, [match]);
  useLayoutEffect(place);
  // A search reads the log itself, so it can find an entry before `total` counts it.
  useEffect(() => {
    if (destination.current !== null) seek({ kind: 'around', number: destination.current });
  }, [total]);
  useEffect(() => {
    if (isFollowing && destination.current === null) seek(END);
  }, [total, isFollowing, hindrance, holdsEnd]);
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || !isFollowing) return undefined;
    const observer = new ResizeObserver(() => (box.scrollTop = box.scrollHeight));
    for (const element of [box, ...box.children]) observer.observe(element);
    return () => observer.disconnect();
  }, [isFollowing]);

  const isBusy = agent.activity === 'working' || agent.activity === 'starting';
  return (
    <div class="conversation">
      <div
        class="scroller"
        ref={scroller}
        role="log"
        aria-label="Conversation"
        aria-live={isFollowing ? 'polite' : 'off'}
        tabIndex={0}
        onScroll={noteScroll}
        onKeyDown={(event) => {
          if (event.key !== 'Home' && event.key !== 'End') return;
          event.preventDefault();
          if (event.key === 'End') follow();
          else if (total > 0) goTo(1);
        }}
      >
        <div class="rows column">
          {view.problem && (
            <Banner icon="warning" tone="warning">
              {view.problem}
            </Banner>
          )}
          {view.total === 0 && !isBusy && view.onItsWay.length === 0 && (
            <Empty icon="comment-discussion" title="Nothing has been said yet">
              Tell {agent.name} what to do. Its replies, commands and edits show here as it works.
            </Empty>
          )}
          {rows.map(({ entry, result }) => (
            <EntryRow
              key={entry.number}
              entry={entry}
              result={result}
              starts={starts.get(entry.number)}
              ends={ends.get(entry.number)}
              folder={agent.cwd}
              isCurrent={match !== null && (match.number === entry.number || match.number === result?.number)}
              onUnfold={stopFollowing}
            />
          ))}
          {undo?.reason && <RewoundEnd undo={undo} />}
          {holdsEnd && isBusy && (
            <div class="busy muted">
              <Icon icon="loading~spin" />
              <span class="clipped">{agent.action ?? `${agent.name} is ${lookOf(agent).words}`}</span>
            </div>
          )}
          {holdsEnd && view.onItsWay.map((message) => <WaitingMail key={message.id} message={message} />)}
        </div>
      </div>
      {!isFollowing && (
        <div class="to-end">
          <Button secondary onClick={follow}>
            <Icon icon="arrow-down" /> Follow the Latest
          </Button>
        </div>
      )}
    </div>
  );
}
