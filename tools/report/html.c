/* html.c - the head and the elements of a page. */
#include "tools/report/html.h"
#include "tools/report/text.h"

/* Blue and vermilion are from Okabe and Ito's palette for colour-blind readers. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:#1b1f23;background:#fff;max-width:960px;"
    "margin:20px auto;padding:0 16px;overflow-wrap:anywhere}\n"
    "h1{font-size:15px;font-weight:400;margin:0}h3{font-size:15px;margin:18px 0 0}\n"
    "h2{font-size:18px;margin:22px 0 6px;border-bottom:1px solid #d0d7de}p{margin:4px 0}\n"
    ".headline{font-size:24px;font-weight:600}h1,.note{color:#505a64}.note{font-size:13px}\n"
    "ol{padding-left:26px;margin:0}li{margin:10px 0}li::marker{font-weight:600}\n"
    ".fix{background:#eef4f9;border-left:4px solid #0072b2;padding:5px 10px}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:2px 12px;text-align:right;white-space:nowrap;vertical-align:top}\n"
    "tr:nth-child(even){background:#f3f5f7}.scroll{overflow-x:auto}\n"
    ".files tr>:last-child{text-align:left;white-space:normal;min-width:12em;width:100%}\n"
    ".plots{display:flex;flex-wrap:wrap;gap:8px 14px}svg{display:block;width:100%;font-size:12px}\n"
    ".thirds svg{max-width:310px}.halves svg{max-width:470px}.timeline svg{min-width:720px}\n"
    "text{fill:#1b1f23}.title{font-weight:600}.tick{stroke:#505a64}.ground{fill:#f3f5f7}\n"
    ".write{color:#0072b2}.read{color:#d55e00}.other{color:#3d444d}\n"
    ".write,.read,.other{fill:currentColor}.hollow{fill:#fff;stroke:currentColor;stroke-width:2}\n"
    ".cells{shape-rendering:crispEdges}\n"
    "</style>\n";

void print_element(FILE *out, const char *tag, const char *class, const char *text)
{
    fprintf(out, class ? "<%s class=\"%s\">" : "<%s>", tag, class);
    print_html(out, text);
    fprintf(out, "</%s>\n", tag);
}

void print_page_start(FILE *out, const char *title)
{
    fputs(head, out);
    print_element(out, "title", NULL, title);
    fputs("</head><body>\n", out);
    print_element(out, "h1", NULL, title);
}
