const MAX_HIGHLIGHTS = 1000;

/** Marks each occurrence of a text without touching the DOM, and returns the first. */
export function highlight(name: string, root: Element | null, text: string | undefined): Range | undefined {
  const ranges = root && text ? rangesOf(root, text) : [];
  CSS.highlights.set(name, new Highlight(...ranges));
  return ranges[0];
}

function rangesOf(root: Element, text: string): Range[] {
  const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'giu');
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const ranges: Range[] = [];
  for (let node = walker.nextNode(); node && ranges.length < MAX_HIGHLIGHTS; node = walker.nextNode()) {
    for (const match of (node.nodeValue ?? '').matchAll(pattern)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      ranges.push(range);
    }
  }
  return ranges.slice(0, MAX_HIGHLIGHTS);
}
