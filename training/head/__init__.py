"""The small network that gives a head's pose where the mesh cannot: from 16 px wide, and out to full profile."""
