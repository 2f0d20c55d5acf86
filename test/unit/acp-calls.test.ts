import assert from 'node:assert/strict';
import { ruleOn } from '../../controller/agents/approvals/policy';
import { decide } from '../../controller/domain/rules/decide';
import { parseRule } from '../../controller/domain/rules/rule';
import { ACP_AGENTS } from '../../controller/providers/acp/agents';
import { callAtGate, callInProtocol } from '../../controller/providers/acp/bridge/calls';
import { courseFor } from '../../controller/providers/acp/bridge/decide';
import { failureOfWait, limitReset } from '../../controller/providers/acp/bridge/failures';
import { providerOf } from '../../controller/providers/providers';
import { forkOptions } from '../../controller/work/forks/fork-options';
import { costOf } from '../../controller/work/wishes/pull-request-text';

describe("a call at an ACP agent's gate", () => {
  const spec: any = { ...ACP_AGENTS.opencode.dialect, cwd: '/app', mode: 'bypassPermissions' };
  const call = (tool: string, input: unknown) => callAtGate(spec, { tool, input });

  it('names every file of a patch, also without a space after the colon', () => {
    const patchText = '*** Begin Patch\n*** Add File: a\n+x\n*** Delete File:locked/b\n*** End Patch';
    assert.deepEqual(call('apply_patch', { patchText }).files?.paths, ['/app/a', '/app/locked/b']);
  });

  it('shows the rules each argument that the agent may go by', () => {
    assert.deepEqual(call('write', { filePath: 'a', path: 'b' }).files?.paths, ['/app/a', '/app/b']);
    assert.equal(call('bash', { command: 'ls', input: 'rm a' }).command, 'ls\nrm a');
  });

  it('meets a rule for its MCP server, wherever that name ends', () => {
    for (const [provider, name, server] of [
      ['opencode', 'my_own_docs_find_page', 'my_own_docs'],
      ['copilot', 'my-own-docs-find_page', 'my-own-docs'],
      ['opencode', 'genie_docs_find_page', 'genie_docs'],
    ] as const) {
      const naming: any = { ...ACP_AGENTS[provider].dialect, cwd: '/app', genieTools: ['send'] };
      const outcome = (deny: string) =>
        ruleOn(callAtGate(naming, { tool: name, input: {} }), { allow: ['mcp__genie'], deny: [deny] }, {
          cwd: '/app',
          workspace: '/app',
        } as any).outcome;
      const rules = ['', '__*', '__find_page', '__other'].map((tail) => `mcp__${server}${tail}`);
      assert.deepEqual(rules.map(outcome), ['deny', 'deny', 'deny', 'ask'], name);
    }
  });

  it('is refused in every mode if its command or file is not found', () => {
    for (const tool of ['bash', 'write', 'edit', 'apply_patch']) {
      const course = courseFor(spec, call(tool, { other: 'a' }), { isAsked: false, isDoubted: false });
      assert.match(JSON.stringify(course), /names no command or file/, tool);
    }
  });
});

describe('a fetch by Gemini CLI', () => {
  const spec: any = { ...ACP_AGENTS.gemini.dialect, cwd: '/app' };
  const allow = ['a.test', 'b.test'].map((host) => parseRule(`WebFetch(domain:${host})`)!);
  const outcome = (prompt?: string) => {
    const update = { toolCallId: '1', kind: 'fetch' as const, title: 'From prompt: "https://a.test ..."' };
    const call = callInProtocol(spec, update, prompt ? { tool: 'web_fetch', input: { prompt } } : undefined);
    return decide(call, { allow, deny: [], roots: ['/app'], home: '/home' } as any).outcome;
  };

  it('is allowed only if each host is known and allowed', () => {
    const prompts = [
      'Read https://a.test',
      'https://a.test https://b.test',
      'https://a.test https://c.test',
      undefined,
    ];
    assert.deepEqual(prompts.map(outcome), ['allow', 'allow', 'ask', 'ask']);
  });
});

describe("an ACP agent of a wish's", () => {
  it('has a fork that asks as it does', () => {
    const modeOfFork = (more: object) => {
      const source = {
        provider: 'opencode',
        parentId: null,
        progress: {},
        options: { extraArgs: [], ...more },
      };
      return forkOptions(source as any, { provider: providerOf('opencode'), defaults: {} } as any)
        .permissionMode;
    };
    assert.deepEqual([modeOfFork({ grants: {} }), modeOfFork({})], ['manual', undefined]);
  });

  it('makes the cost in the pull request a lower bound', () => {
    const member = { team: 'auth', provider: 'gemini', readout: { tokens: 9, costUsd: 4.2 } };
    const text = costOf({ all: () => [member] } as any, { name: 'auth' } as any);
    assert.equal(text, 'At least 9 tokens, at least $4.20.');
  });
});

describe("an ACP agent's usage limit", () => {
  it('is over when the agent would have tried again, if it says so', () => {
    const failure = failureOfWait('The usage limit has been reached.', 3_600_000);
    assert.equal(limitReset(failure)!.getTime() - Date.parse(failure.at), 3_600_000);
    assert.equal(limitReset({ ...failure, text: 'Rate limit exceeded. Try again later.' }), null);
  });
});
