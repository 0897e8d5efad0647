// Renders recorded text with search matches highlighted, and control and bidirectional characters as code points.
import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { UNSAFE } from '../../render/escape.js';
import './marked.css';

/** The current search pattern, from `compileGrepPattern`. */
export const Query = createContext<RegExp | undefined>(undefined);

const HIDDEN = new RegExp(`(?![\\n\\t]|\\r\\n)(?:${UNSAFE.source})`, 'u');

function replaceMatches(
  text: string,
  pattern: RegExp,
  renderMatch: (text: string) => ComponentChildren,
  renderRest = (text: string): ComponentChildren => text,
): ComponentChildren {
  const children: ComponentChildren[] = [];
  let end = 0;
  for (const { 0: match, index } of text.matchAll(new RegExp(pattern, `${pattern.flags}g`))) {
    if (match === '') continue;
    children.push(renderRest(text.slice(end, index)), renderMatch(match));
    end = index + match.length;
  }
  return [...children, renderRest(text.slice(end))];
}

const renderEscapedText = (text: string): ComponentChildren =>
  replaceMatches(text, HIDDEN, (character) => (
    <span class="control">U+{character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}</span>
  ));

export function Marked({ text }: { text: string }): VNode {
  const query = useContext(Query);
  return (
    <>
      {query
        ? replaceMatches(text, query, (match) => <mark>{renderEscapedText(match)}</mark>, renderEscapedText)
        : renderEscapedText(text)}
    </>
  );
}
