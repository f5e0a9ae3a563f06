"""The gate actor: may this tool run?"""
