import './markdown.css';
import MarkdownIt, { type Token } from 'markdown-it';
import { h, type ComponentChild, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { visible } from '../../../protocol/text';
import { PathLink } from './path-link';
import { isPath, splitAtPaths } from '../../wording/paths';

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
// Else `main.py` would be a site in Paraguay.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const WEB_ADDRESS = /^https?:\/\//i;

/** Foreign Markdown. It becomes elements of our own choice and is never parsed as HTML, so nothing in it can run or load. */
export function Markdown({ text }: { text: string }): VNode {
  const content = useMemo(() => elementsOf(parser.parse(visible(text), {})), [text]);
  return <div class="markdown">{content}</div>;
}

export function WebLink({ href, children }: { href: string; children: ComponentChild }): VNode {
  if (!WEB_ADDRESS.test(href)) return <>{children}</>;
  return (
    <a href={href} title={href}>
      {children}
    </a>
  );
}

function elementsOf(tokens: Token[]): ComponentChild[] {
  const root: ComponentChild[] = [];
  const open: { token: Token; children: ComponentChild[] }[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    const isInLink = open.some((outer) => outer.token.type === 'link_open');
    (open.at(-1)?.children ?? root).push(
      closed ? container(closed.token, closed.children) : leaf(token, isInLink),
    );
  }
  return root;
}

function container(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.hidden) return children;
  switch (token.type) {
    case 'link_open': {
      const href = String(token.attrGet('href') ?? '');
      const path = parser.normalizeLinkText(href);
      return isPath(path) ? (
        <PathLink path={path}>{children}</PathLink>
      ) : (
        <WebLink href={href}>{children}</WebLink>
      );
    }
    case 'heading_open':
      // An agent's headings are no part of the page's outline.
      return <p class={`heading ${token.tag}`}>{children}</p>;
    case 'ordered_list_open':
      return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
    default:
      return h(token.tag, null, children);
  }
}

function leaf({ type, content, children }: Token, isInLink: boolean): ComponentChild {
  switch (type) {
    case 'inline':
      return elementsOf(children ?? []);
    case 'code_inline':
      return (
        <code>{!isInLink && isPath(content) ? <PathLink path={content}>{content}</PathLink> : content}</code>
      );
    case 'fence':
    case 'code_block':
      return <pre>{content.replace(/\n$/, '')}</pre>;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    case 'image':
      return <span class="muted">[image{content && `: ${content}`}]</span>;
    default:
      return isInLink
        ? content
        : splitAtPaths(content).map((part, index) =>
            index % 2 ? <PathLink path={part}>{part}</PathLink> : part,
          );
  }
}
