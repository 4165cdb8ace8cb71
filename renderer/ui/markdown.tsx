import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { openLink } from '../actions/desktop.ts';

// Parsing is synchronous and, on hostile input, worse than linear.
const MAX_PARSED_CHARS = 30_000;

function Link({ href, children }: { href?: string | undefined; children?: ReactNode }): ReactNode {
  if (href === undefined || !/^https?:\/\//i.test(href)) return children;
  return (
    <a
      href={href}
      title={href}
      className="underline decoration-edge underline-offset-2 hover:decoration-fg"
      onClick={(event) => {
        event.preventDefault();
        openLink(href);
      }}
    >
      {children}
    </a>
  );
}

function Heading({ children }: { children?: ReactNode }): ReactNode {
  return <h3>{children}</h3>;
}

const PLUGINS = [remarkGfm];
const COMPONENTS: Components = {
  a: Link,
  img: ({ src, alt }) => <Link href={src}>[image{alt ? `: ${alt}` : ''}]</Link>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  h1: Heading,
  h2: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
};

/** Text from an issue or an agent. HTML stays text, an image becomes a link, and only http(s) links work. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  if (text.length > MAX_PARSED_CHARS) return <p className="min-w-0 wrap-anywhere whitespace-pre-wrap">{text}</p>;
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
