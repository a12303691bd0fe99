"""What a report's rows come to: verdicts, comparisons, limits, and a matrix side by side.

All of it is computed from complete reports and stored in them, so that every format agrees.
"""
