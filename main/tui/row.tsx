import { Box, Text, type TextProps } from 'ink';
import type { ReactNode } from 'react';
import { type Line, rowText, type Tone } from './lines.ts';

const STYLES: Record<Tone, TextProps> = {
  strong: { bold: true },
  muted: { dimColor: true },
  good: { color: 'green' },
  attention: { color: 'yellow' },
  bad: { color: 'red' },
  running: { color: 'cyan' },
  marked: { color: 'yellow', inverse: true },
};

/** More than any terminal is wide. Measuring the rest would only take time. */
const MAX_CHARACTERS = 1000;

/** All text reaches the screen through here, cut to the width that there is. */
export function Row({ spans, width }: { spans: Line; width?: number }): ReactNode {
  return (
    <Box height={1} flexShrink={0} width={width ?? '100%'} overflow="hidden">
      <Text wrap="truncate-end">
        {spans.map(({ text, tone }, index) => (
          <Text key={index} {...(tone && STYLES[tone])}>
            {rowText(text.slice(0, MAX_CHARACTERS))}
          </Text>
        ))}
      </Text>
    </Box>
  );
}

export function Rows({ lines, height = lines.length }: { lines: Line[]; height?: number }): ReactNode {
  return (
    <Box flexDirection="column" flexShrink={0} height={height}>
      {lines.slice(0, height).map((spans, index) => (
        <Row key={index} spans={spans} />
      ))}
    </Box>
  );
}

export function Rule({ title, columns }: { title: string; columns: number }): ReactNode {
  const rest = '─'.repeat(Math.max(0, columns - title.length - 4));
  return (
    <Row
      spans={[
        { text: '── ', tone: 'muted' },
        { text: title, tone: 'strong' },
        { text: ` ${rest}`, tone: 'muted' },
      ]}
    />
  );
}
