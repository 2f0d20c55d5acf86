/** What `genie wish new` writes. It has no command to run, so `check` warns until someone adds one. */
export function outlineOf(slug: string): string {
  const words = slug.replace(/[-_]+/g, ' ').trim();
  return `# Wish: ${words.charAt(0).toUpperCase()}${words.slice(1)}

## Summary

What should be true when this is done, and why. Every agent reads what stands outside the groups.

## Execution Groups

### Group 1: The first piece of work

**Goal:** What one agent should achieve.

**Deliverables:**

1. A file or a change

**Acceptance Criteria:**

- [ ] Something that a reviewer can check

**Validation:**

\`\`\`bash
# Commands that fail until the work is done, such as its tests. They run in the repository's root.
\`\`\`

**depends-on:** none
`;
}
