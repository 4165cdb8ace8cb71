import nunjucks from 'nunjucks';
import { TEMPLATES } from '../../config/installation.ts';
import type { ReportFormat, SpendReport } from '../../model/spend.ts';
import { reportCsv } from './csv.ts';
import { reportJson } from './json.ts';
import { reportMarkdown } from './markdown.ts';
import { outlineOf } from './outline.ts';

/** The report as the text of a file. */
export function formatReport(report: SpendReport, format: ReportFormat): string {
  switch (format) {
    case 'md':
      return reportMarkdown(outlineOf(report));
    case 'json':
      return `${JSON.stringify(reportJson(report), null, 2)}\n`;
    case 'csv':
      return reportCsv(report);
    case 'html':
      return reportHtml(report);
  }
}

function reportHtml(report: SpendReport): string {
  const outline = outlineOf(report);
  const tables = outline.tables.map((table) => ({
    ...table,
    mostMicros: table.rows.reduce((most, { micros }) => Math.max(most, micros), 1),
  }));
  const options = { autoescape: true, trimBlocks: true, lstripBlocks: true };
  const environment = new nunjucks.Environment(new nunjucks.FileSystemLoader(TEMPLATES), options);
  return environment.render('report.njk', { ...outline, tables });
}
